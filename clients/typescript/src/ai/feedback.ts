// Getting refusals and notes to the model. Middleware cannot write a tool's result, so this feedback travels with the
// call through the history and is applied to each later prompt. So a stored chat works too.

import type {
  LanguageModelV3Message as Message,
  LanguageModelV3ToolResultOutput as Output,
  SharedV3ProviderOptions as ProviderOptions,
  LanguageModelV3ToolCall as ToolCall,
} from "@ai-sdk/provider";
import { isObject, parse } from "../json.js";
import { withoutMarkup } from "./prose.js";

type Feedback = {
  hints?: string[];
  failureNote?: string;
  error?: string;
  /** A refused call's arguments, for the model. */
  sent?: string;
  /** The arguments of a call that went on as written, for the server. The SDK records them as its schema left them. */
  written?: string;
  markup?: string;
};

const writtenByPart = new WeakMap<object, string>();

/** Gives the arguments of a prompt's call as they were written, if they are known. */
export function writtenOf(part: object): string | undefined {
  return writtenByPart.get(part);
}

const MAX_OBSERVED_CALLS = 256;
const MAX_OBSERVED_LENGTH = 65_536;
const observed = new Map<string, string>();

/** Holds the arguments of observed calls, which may not be changed to carry them, until their results come. */
export function holdObserved(prompt: Message[], calls: ToolCall[]): void {
  const earlier = prompt.findLast((message) => message.role === "assistant")?.content ?? [];
  for (const part of earlier.filter((part) => part.type === "tool-call")) {
    const written = observed.get(part.toolCallId);
    if (written !== undefined) writtenByPart.set(part, written);
    observed.delete(part.toolCallId);
  }
  for (const { toolCallId, input } of calls) if (input.length <= MAX_OBSERVED_LENGTH) observed.set(toolCallId, input);
  for (const id of observed.keys()) if (observed.size > MAX_OBSERVED_CALLS) observed.delete(id);
}

export function withFeedback(call: ToolCall, feedback: Feedback): ToolCall {
  const argrepair = { ...call.providerMetadata?.argrepair, ...feedback };
  return { ...call, providerMetadata: { ...call.providerMetadata, argrepair } };
}

/** Moves each call's feedback from its metadata into the prompt. */
export function deliverFeedback(prompt: Message[]): Message[] {
  const byCall = new Map<string, Feedback>();
  return prompt.map((message) => {
    if (message.role === "assistant") {
      let markup = "";
      const content = message.content.map((part) => {
        if (part.type !== "tool-call") return part;
        const feedback = feedbackIn(part.providerOptions);
        markup ||= feedback.markup ?? "";
        // Set even when empty, since some providers use an id again in a later reply.
        byCall.set(part.toolCallId, feedback);
        const delivered = withoutFeedback({ ...part, input: asSent(feedback.sent) ?? part.input });
        if (feedback.written !== undefined) writtenByPart.set(delivered, feedback.written);
        return delivered;
      });
      return { ...message, content: markup ? withoutMarkup(content, markup) : content };
    }
    if (message.role === "tool") {
      const content = message.content.map((part) =>
        part.type === "tool-result"
          ? withoutFeedback({ ...part, output: apply(byCall.get(part.toolCallId) ?? {}, part.output) })
          : part,
      );
      return { ...message, content };
    }
    return message;
  });
}

/** Reads a call's feedback and checks its types, since a history may have been through a browser or a database. */
function feedbackIn(options: ProviderOptions | undefined): Feedback {
  const { hints, failureNote, error, sent, written, markup } = options?.argrepair ?? {};
  const text = (value: unknown) => (typeof value === "string" ? value : undefined);
  return {
    hints: Array.isArray(hints) ? hints.map(String) : undefined,
    failureNote: text(failureNote),
    error: text(error),
    sent: text(sent),
    written: text(written),
    markup: text(markup),
  };
}

function withoutFeedback<Part extends { providerOptions?: ProviderOptions }>(part: Part): Part {
  if (!part.providerOptions?.argrepair) return part;
  const { argrepair: _feedback, ...rest } = part.providerOptions;
  return { ...part, providerOptions: Object.keys(rest).length > 0 ? rest : undefined };
}

/** Recovers a refused call's arguments. The SDK records `{}`, beside which the refusal would make no sense. */
function asSent(text: string | undefined): object | undefined {
  if (text === undefined) return undefined;
  try {
    const value = parse(text);
    // Throws on a bigint, as the provider would. A rounded copy is worse than none, since the model would repeat it.
    JSON.stringify(value);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function isError({ type }: Output): boolean {
  return type === "error-text" || type === "error-json";
}

function apply({ error, hints = [], failureNote }: Feedback, output: Output): Output {
  // Any other result means that the application has mended and run the call after all.
  if (error !== undefined) return output.type === "error-text" ? { ...output, value: error } : output;
  const text = failureNote !== undefined && isError(output) ? failureNote : hints.join("\n");
  if (!text) return output;
  switch (output.type) {
    case "text":
    case "error-text":
      return { ...output, value: `${output.value}\n\n${text}` };
    case "json":
      return { ...output, type: "text", value: `${JSON.stringify(output.value)}\n\n${text}` };
    case "error-json":
      return { ...output, type: "error-text", value: `${JSON.stringify(output.value)}\n\n${text}` };
    case "content":
      return { ...output, value: [...output.value, { type: "text", text }] };
    default:
      return output;
  }
}
