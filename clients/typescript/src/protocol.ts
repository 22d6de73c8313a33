/** An integer that a `number` cannot hold safely is a `bigint`. */
export type Json = null | boolean | number | bigint | string | Json[] | { [key: string]: Json };

export type Posture = "off" | "minimal" | "standard" | "lenient";

/** What a program with its own validator may do with a refused call: stop it, hand it on, or ask the model. */
export type Handling = "block" | "pass" | "ask";

export interface Call {
  name: string;
  /** The model's text if you have it: a parser may already have rounded a number or closed a cut-off call. */
  arguments?: string | object;
  /** Best as `provider/model`. */
  model?: string;
  /** The provider's stop reason. `Client.reply` knows which calls of a reply it concerns. */
  finishReason?: string;
  posture?: Posture;
  /** A definition to use in place of the registered ones. */
  tool?: object;
  /** Skip the checks that only ask, as when the model has sent the call again. */
  confirmed?: boolean;
  /** Names the conversation. A call that was asked about in it is confirmed when it comes again. */
  session?: string;
}

export interface Repair {
  rule: string;
  path: string;
  message: string;
}

export interface Problem {
  code: string;
  path: string;
  message: string;
  handling: Handling;
}

interface Answer {
  /** The tool meant, which may differ from the name sent. */
  name: string;
  repairs: Repair[];
  problems: Problem[];
  /** Sentences to add to the tool's result. */
  hints: string[];
}

export interface Accepted extends Answer {
  status: "clean" | "repaired";
  /** The only arguments to validate, approve and run. */
  arguments: { [key: string]: Json };
}

export interface Refused extends Answer {
  status: "unrepairable";
  /** The whole tool result for the model. */
  error: string;
  handling: Handling;
}

export type Result = Accepted | Refused;

/** A model's reply, in no provider's shape. */
export interface Reply {
  id?: string;
  content?: string | null;
  reasoning?: string | null;
  calls?: readonly {
    id?: string | null;
    name: string;
    /** Text only if it is the model's own, since whole text counts as proof that the call was not cut off. */
    arguments: string | object;
    /** Any but "completed" refuses the call. */
    status?: string;
  }[];
  /** Without one, the reply counts as unfinished. */
  finishReason?: string | null;
  usage?: { outputTokens?: number };
}

export interface ReplyRequest<Shape extends object = Reply> {
  /** A `Reply`, or a provider's whole response. */
  reply: Shape;
  /** Definitions to use in place of the registered ones. */
  tools?: object;
  /** The history with the system prompt, in any provider's shape. Text that repeats it is not taken for a call. */
  messages?: readonly object[];
  /** "auto", "none", "required", `{name}`, or any provider's form. */
  toolChoice?: string | object;
  /** Best as `provider/model`. */
  model?: string;
  posture?: Posture;
  /** Judge, count and report, but change nothing. */
  observe?: boolean;
  /** Skip the checks that only ask, as when the model has sent the calls again. */
  confirmed?: boolean;
  /** The request's limit on output tokens. A reply that used them all was cut off, whatever its stop reason. */
  maxTokens?: number;
  /** The request's output format in any provider's form, or true. JSON without a call's markup is then an answer. */
  responseFormat?: boolean | string | object;
  /** The dialects in which a call that ends the reply needs no confirming. */
  dialects?: readonly string[];
  /** Names the conversation, if `messages` do not show its calls and their results. */
  session?: string;
  /** The caller has a validator of its own, to which a call may be passed. */
  host?: boolean;
}

export type CallResult = Result & {
  /** Null if a structured call had none. */
  id: string | null;
  /** Set if the call was written as text. */
  dialect?: string;
  /** Set when observing, switched off or passed on: treat the call as the model wrote it, whatever its status. */
  untouched?: true;
  /** Set if a host passes the call on. It is to follow the tool's error, should there be one. */
  failureNote?: string;
};

export interface ReplyResult<Shape extends object = Reply> {
  calls: CallResult[];
  /** The prose, less the calls that were written in it. */
  content: string;
  /** The reply in its own shape, repaired and fit for the history. */
  reply: keyof Shape extends keyof Reply ? Reply : Shape;
}

export interface RefusalEvent {
  tool: string;
  model: string | null;
  problems: Problem[];
}
