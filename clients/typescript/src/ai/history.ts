// The prompt as plain text and calls. In it the server finds its own questions, how passed calls fared, and what a
// reply only repeats.

import type { LanguageModelV3Message as Message } from "@ai-sdk/provider";
import { isObject } from "../json.js";
import { isError, writtenOf } from "./feedback.js";

type Part = Exclude<Message["content"], string>[number];

interface PlainMessage {
  role: string;
  content: string;
  calls?: { id: string; name: string; arguments: string }[];
  id?: string;
  isError?: boolean;
}

/** Flattens the prompt. `results` are those of the tools that the provider ran during the reply. */
export function plainHistory(prompt: Message[], results: unknown[]): PlainMessage[] {
  const earlier = prompt.flatMap(({ role, content }) =>
    typeof content === "string" ? [{ role, content }] : content.map((part) => plainPart(role, part)),
  );
  return [...earlier, ...results.map((result) => ({ role: "user", content: textOfJson(result) }))];
}

function plainPart(role: Message["role"], part: Part): PlainMessage {
  const content = textOf(part);
  if (part.type === "tool-call" && !part.providerExecuted) {
    return {
      role,
      content,
      calls: [{ id: part.toolCallId, name: part.toolName, arguments: writtenOf(part) ?? jsonOf(part.input) }],
    };
  }
  if (part.type !== "tool-result") return { role, content };
  const hasRun = part.output.type !== "execution-denied";
  return { role: "tool", content, id: part.toolCallId, isError: hasRun ? isError(part.output) : undefined };
}

function textOf(part: Part): string {
  if (part.type !== "tool-result") return textOfItem(part);
  const { output } = part;
  if (output.type === "content") return output.value.map(textOfItem).join("\n");
  return "value" in output ? textOfJson(output.value) : "";
}

function textOfItem(item: { type: string; text?: string; mediaType?: string; data?: unknown }): string {
  if (item.type === "text") return item.text ?? "";
  if (!/^text\b|\b(json|xml)$/.test(item.mediaType ?? "")) return "";
  // `ai` 7 wraps a file's data in an object that says what kind it is.
  const wrapper = isObject(item.data) && "type" in item.data ? item.data : { data: item.data };
  if (typeof wrapper.text === "string") return wrapper.text;
  if (typeof wrapper.data === "string") return Buffer.from(wrapper.data, "base64").toString();
  return wrapper.data instanceof Uint8Array ? Buffer.from(wrapper.data).toString() : "";
}

/** Gives the JSON and each string in it, since a model may repeat either. */
function textOfJson(value: unknown): string {
  if (typeof value === "string") return value;
  const strings: string[] = [];
  return [jsonOf(value, strings), ...strings].join("\n");
}

/** Writes a value as JSON, and adds each string in it to `strings`. */
function jsonOf(value: unknown, strings?: string[]): string {
  return JSON.stringify(value ?? null, (_key, item: unknown) => {
    if (typeof item === "string") strings?.push(item);
    return typeof item === "bigint" ? String(item) : item;
  });
}
