import type {
  LanguageModelV3Content as Content,
  LanguageModelV3FinishReason as FinishReason,
  LanguageModelV3StreamPart as StreamPart,
  LanguageModelV3ToolCall as ToolCall,
} from "@ai-sdk/provider";
import { simulateReadableStream } from "ai";
import { MockLanguageModelV3 } from "ai/test";

export interface Reply {
  content: Content[];
  /** With null, a stream just ends. */
  finish?: FinishReason | null;
  onSent?(): void;
}

const TOOL_CALLS: FinishReason = { unified: "tool-calls", raw: "tool_use" };
const DONE: Reply = { content: [{ type: "text", text: "Done." }], finish: { unified: "stop", raw: "end_turn" } };
const usage = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};
let lastId = 0;

export function call(toolName: string, input: string): ToolCall {
  return { type: "tool-call", toolCallId: `call-${++lastId}`, toolName, input };
}

export function calling(toolName: string, input: string, finish?: Reply["finish"]): Reply {
  return { content: [call(toolName, input)], finish };
}

/** Gives each reply in turn, and then says that it is done. */
export function scripted(replies: Reply[]): MockLanguageModelV3 {
  const rest = [...replies];
  const next = () => {
    const reply = rest.shift() ?? DONE;
    reply.onSent?.();
    return reply;
  };
  return new MockLanguageModelV3({
    provider: "acme.chat",
    modelId: "small-1",
    doGenerate: async () => {
      const { content, finish } = next();
      return { content, finishReason: finish ?? TOOL_CALLS, usage, warnings: [] };
    },
    doStream: async () => {
      const { content, finish = TOOL_CALLS } = next();
      const chunks = content.flatMap(streamed);
      if (finish) chunks.push({ type: "finish", finishReason: finish, usage });
      return { stream: simulateReadableStream({ chunks }) };
    },
  });
}

export function streamed(part: Content): StreamPart[] {
  if (part.type === "text" || part.type === "reasoning") {
    return [
      { type: `${part.type}-start`, id: "text" },
      { type: `${part.type}-delta`, id: "text", delta: part.text },
      { type: `${part.type}-end`, id: "text" },
    ];
  }
  if (part.type !== "tool-call") return [part];
  const { toolCallId: id, toolName, providerExecuted } = part;
  return [
    { type: "tool-input-start", id, toolName, providerExecuted },
    { type: "tool-input-delta", id, delta: part.input },
    { type: "tool-input-end", id },
    part,
  ];
}

/** The calls and results in the last prompt that the model got. */
export function lastPrompt(model: MockLanguageModelV3) {
  const prompt = [...model.doGenerateCalls, ...model.doStreamCalls].at(-1)?.prompt ?? [];
  return {
    prompt,
    calls: prompt.flatMap((item) =>
      item.role === "assistant" ? item.content.filter((p) => p.type === "tool-call") : [],
    ),
    results: prompt
      .flatMap((item) => (item.role === "tool" ? item.content.filter((part) => part.type === "tool-result") : []))
      .map(({ output }) => ({ type: output.type, text: "value" in output ? String(output.value) : "" })),
  };
}
