// Putting a question to the model within its own step. As a call's result it would often go unanswered, since by
// default the SDK stops after one step.

import { isDeepStrictEqual } from "node:util";
import type {
  LanguageModelV3Content as Content,
  LanguageModelV3Message as Message,
  LanguageModelV3ToolCall as ToolCall,
} from "@ai-sdk/provider";
import { isObject, strictValue } from "../json.js";
import type { CallResult } from "../protocol.js";
import { deliverFeedback, withFeedback } from "./feedback.js";
import { withoutMarkup } from "./prose.js";

export interface Judged {
  /** The call as the model made it, unless it was text. */
  sent?: ToolCall;
  /** The call as the SDK is to get it. */
  call: ToolCall;
  result: CallResult;
}

type AssistantPart = Extract<Message, { role: "assistant" }>["content"][number];

const KEPT = "This call was not run yet. It is accepted and will run, so do not send it again.";

function isHeld({ result }: Judged): boolean {
  return result.status === "unrepairable" && !result.untouched;
}

export function isAsked({ result }: Judged): boolean {
  return result.status === "unrepairable" && !result.untouched && result.handling === "ask";
}

/** Gives the messages that follow the request's own: the reply, and a result for each of its calls. */
export function question(said: Content[], markup: string, judged: Judged[]): Message[] {
  const words = withoutMarkup(said, markup).flatMap((part): AssistantPart[] =>
    part.type === "text" || part.type === "reasoning"
      ? [{ type: part.type, text: part.text, providerOptions: part.providerMetadata }]
      : [],
  );
  const calls = judged.map(({ call: { toolCallId, toolName, input, providerMetadata } }): AssistantPart => {
    const value = strictValue(input);
    return {
      type: "tool-call",
      toolCallId,
      toolName,
      input: isObject(value) ? value : {},
      providerOptions: providerMetadata,
    };
  });
  const results = judged.map((each) => {
    // A refusal takes the place of this value when the feedback is delivered.
    const output = { type: isHeld(each) ? "error-text" : "text", value: KEPT } as const;
    return { type: "tool-result", toolCallId: each.call.toolCallId, toolName: each.call.toolName, output } as const;
  });
  return deliverFeedback([
    { role: "assistant", content: [...words, ...calls] },
    { role: "tool", content: results },
  ]);
}

/** Puts the answer's calls in the places of the held ones. If they do not match, those stay refused. */
export function withAnswer(judged: Judged[], answer: Judged[]): Judged[] {
  const held = judged.filter(isHeld);
  const kept = judged.filter((each) => !isHeld(each));
  if (answer.length === 0 && kept.length === 0 && held.every(({ sent }) => !sent)) return []; // the text was no call

  const fresh = answer.filter((each) => !kept.some((other) => isDeepStrictEqual(meaning(each), meaning(other))));
  const names = (calls: Judged[]) => calls.map(({ result }) => result.name);
  if (!isDeepStrictEqual(names(fresh), names(held))) return judged;
  return judged.map((each) => {
    const next = fresh[held.indexOf(each)];
    if (!next) return each;
    const call = inPlaceOf(each.call, next.call);
    // If the model stood by an undeclared key, the server is to see that key in later histories.
    return { ...each, call: isHeld(next) ? call : withFeedback(call, { written: call.input }), result: next.result };
  });
}

function meaning({ call }: Judged): unknown {
  return [call.toolName, strictValue(call.input)];
}

/** Keeps the first call's ids and signatures, since the reply's reasoning is only valid beside them. */
function inPlaceOf(first: ToolCall, { toolName, input, providerMetadata }: ToolCall): ToolCall {
  const { argrepair: _question, ...own } = first.providerMetadata ?? {};
  const feedback = providerMetadata?.argrepair;
  return { ...first, toolName, input, providerMetadata: feedback ? { ...own, argrepair: feedback } : own };
}
