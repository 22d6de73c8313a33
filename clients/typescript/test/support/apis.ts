// Replies as three APIs send them, whole and streamed, and a server on loopback that gives them to real providers.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";

// biome-ignore lint/suspicious/noExplicitAny: a provider's JSON, which the tests look into freely
export type Wire = any;

export interface Answer {
  api: "chat" | "responses" | "anthropic";
  whole: object;
  events: object[];
}

const usage = { input_tokens: 1, output_tokens: 1 };
const pieces = (text: string) => text.match(/.{1,7}/gs) ?? [];

/** Without a stop reason, the stream just ends. Calls are a name and its arguments. */
export function chat(content: string, calls: [string, string][] = [], stop: string | null = "stop"): Answer {
  const tool_calls = calls.map(([name, text], index) => ({
    index,
    id: `call_${index}`,
    type: "function",
    function: { name, arguments: text },
  }));
  const wrap = (choice: object) => ({ id: "chat_1", created: 1, choices: [{ index: 0, ...choice }] });
  const deltas = [...pieces(content).map((content) => ({ content })), ...tool_calls.map((c) => ({ tool_calls: [c] }))];
  return {
    api: "chat",
    whole: wrap({ message: { role: "assistant", content, tool_calls }, finish_reason: stop }),
    events: [...deltas.map((delta) => wrap({ delta })), ...(stop ? [wrap({ delta: {}, finish_reason: stop })] : [])],
  };
}

/** The same answer, which says that it took `tokens` tokens. */
export function withUsage(tokens: number, { api, whole, events }: Answer): Answer {
  const used = { usage: api === "chat" ? { completion_tokens: tokens } : { ...usage, output_tokens: tokens } };
  const last = api === "chat" ? [{ id: "chat_1", created: 1, choices: [], ...used }] : [];
  const counted = (event: Wire) =>
    event.response
      ? { ...event, response: { ...event.response, ...used } }
      : event.usage
        ? { ...event, ...used }
        : event;
  return { api, whole: { ...whole, ...used }, events: [...events.map(counted), ...last] };
}

export function responses(output: Wire[], status = "completed"): Answer {
  const whole = { object: "response", id: "resp_1", created_at: 1, model: "gpt-5", status, output, usage };
  const events = output.flatMap((item, output_index) => [
    { type: "response.output_item.added", output_index, item },
    ...pieces(item.content?.[0].text ?? "").map((delta) => ({
      type: "response.output_text.delta",
      item_id: item.id,
      output_index,
      delta,
    })),
    { type: "response.output_item.done", output_index, item },
  ]);
  const last = { type: status === "completed" ? "response.completed" : "response.incomplete", response: whole };
  return { api: "responses", whole, events: [{ type: "response.created", response: whole }, ...events, last] };
}

export function functionCall(name: string, text: string, more: object = {}): object {
  return { type: "function_call", id: "fc_1", call_id: "call_1", name, arguments: text, status: "completed", ...more };
}

export function message(text: string): object {
  return { type: "message", id: "msg_1", role: "assistant", content: [{ type: "output_text", text, annotations: [] }] };
}

export function anthropic(content: Wire[], stop_reason: string | null = "tool_use"): Answer {
  const start = { type: "message", id: "msg_1", role: "assistant", usage };
  const blocks = content.flatMap((block, index) => [
    { type: "content_block_start", index, content_block: { ...block, input: {}, text: "", thinking: "" } },
    ...deltasOf(block).map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ]);
  const end = stop_reason ? [{ type: "message_delta", delta: { stop_reason }, usage }, { type: "message_stop" }] : [];
  return {
    api: "anthropic",
    whole: { ...start, content, stop_reason },
    events: [{ type: "message_start", message: start }, ...blocks, ...end],
  };
}

function deltasOf({ type, text, input, thinking, signature }: Wire): object[] {
  if (type === "text") return [{ type: "text_delta", text }];
  if (type === "tool_use") return [{ type: "input_json_delta", partial_json: JSON.stringify(input) }];
  return [
    { type: "thinking_delta", thinking },
    { type: "signature_delta", signature },
  ];
}

const DONE = {
  chat: chat("Done."),
  responses: responses([message("Done.")]),
  anthropic: anthropic([{ type: "text", text: "Done." }], "end_turn"),
};

/** Gives each answer in turn, and then says that it is done. */
export async function serve(answers: [Answer, ...Answer[]]) {
  const { api } = answers[0];
  const requests: Wire[] = [];
  const server = createServer(async (request, response) => {
    const body: Wire = await json(request);
    const { whole, events } = answers[requests.push(body) - 1] ?? DONE[api];
    response.setHeader("content-type", body.stream ? "text/event-stream" : "application/json");
    response.end(body.stream ? events.map((e) => `data: ${JSON.stringify(e)}\n\n`).join("") : JSON.stringify(whole));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const settings = { baseURL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, apiKey: "unused" };
  return {
    model: api === "anthropic" ? createAnthropic(settings)("claude-sonnet-4-5") : createOpenAI(settings)[api]("gpt-5"),
    requests,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
