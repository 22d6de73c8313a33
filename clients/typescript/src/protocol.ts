/** An integer that a `number` cannot hold safely is a `bigint`. */
export type Json = null | boolean | number | bigint | string | Json[] | { [key: string]: Json };

export interface Call {
  name: string;
  /** The model's text if you have it: a parser may already have rounded a number or closed a cut-off call. */
  arguments?: string | object;
  /** Best as `provider/model`. */
  model?: string;
  /** The provider's stop reason, with the last call of a reply only. */
  finishReason?: string;
  posture?: "off" | "minimal" | "standard" | "lenient";
  /** A definition to use in place of the registered ones. */
  tool?: object;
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
}

export type Result = Accepted | Refused;

export interface RefusalEvent {
  tool: string;
  model: string | null;
  problems: Problem[];
}
