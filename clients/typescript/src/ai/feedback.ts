// Getting refusals and hints to the model. Middleware cannot write a tool's result, so this feedback travels with the
// call through the history and is applied to each later prompt. Nothing is kept here, so a stored chat works too.

import type {
  LanguageModelV3Message as Message,
  LanguageModelV3ToolResultOutput as Output,
  SharedV3ProviderOptions as ProviderOptions,
  LanguageModelV3ToolCall as ToolCall,
} from "@ai-sdk/provider";
import { isObject, parse } from "../json.js";
import { withoutMarkup } from "./prose.js";

type Feedback = { hints?: string[]; error?: string; sent?: string; markup?: string };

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
        return withoutFeedback({ ...part, input: asSent(feedback.sent) ?? part.input });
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
  const { hints, error, sent, markup } = options?.argrepair ?? {};
  return {
    hints: Array.isArray(hints) ? hints.map(String) : undefined,
    error: typeof error === "string" ? error : undefined,
    sent: typeof sent === "string" ? sent : undefined,
    markup: typeof markup === "string" ? markup : undefined,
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

function apply({ error, hints = [] }: Feedback, output: Output): Output {
  // Any other result means that the application has mended and run the call after all.
  if (error !== undefined) return output.type === "error-text" ? { ...output, value: error } : output;
  if (hints.length === 0) return output;
  const text = hints.join("\n");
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
