// A tool loop on each official Node SDK, streamed and not. It prints what each turn gave.
const { Anthropic } = require("@anthropic-ai/sdk");
const { OpenAI } = require("openai");

const [baseURL, schemaText] = process.argv.slice(2);
const schema = JSON.parse(schemaText);
const openai = new OpenAI({ baseURL, apiKey: "key", maxRetries: 0 });
const anthropic = new Anthropic({ baseURL: baseURL.replace(/\/v1$/, ""), apiKey: "key", maxRetries: 0 });

async function chat(messages, streams) {
  const request = { model: "m", messages, tools: [{ type: "function", function: { name: "read_file", parameters: schema } }] };
  const { choices, usage } = streams
    ? await openai.chat.completions.stream({ ...request, stream_options: { include_usage: true } }).finalChatCompletion()
    : await openai.chat.completions.create(request);
  const { message } = choices[0];
  const calls = message.tool_calls ?? [];
  messages.push(message, ...calls.map((call) => ({ role: "tool", tool_call_id: call.id, content: "ok" })));
  return [message.content ?? "", calls.map((call) => [call.function.name, JSON.parse(call.function.arguments)]), usage.completion_tokens];
}

async function responses(input, streams) {
  const request = { model: "m", input, tools: [{ type: "function", name: "read_file", parameters: schema, strict: false }] };
  const reply = streams ? await openai.responses.stream(request).finalResponse() : await openai.responses.create(request);
  const calls = reply.output.filter((item) => item.type === "function_call");
  input.push(...reply.output, ...calls.map((call) => ({ type: "function_call_output", call_id: call.call_id, output: "ok" })));
  return [reply.output_text, calls.map((call) => [call.name, JSON.parse(call.arguments)]), reply.usage.output_tokens];
}

async function messages(history, streams) {
  const request = { model: "m", max_tokens: 100, messages: history, tools: [{ name: "read_file", input_schema: schema }] };
  const { content, usage } = streams
    ? await anthropic.messages.stream(request).finalMessage()
    : await anthropic.messages.create(request);
  const calls = content.filter((block) => block.type === "tool_use");
  const results = calls.map((call) => ({ type: "tool_result", tool_use_id: call.id, content: "ok" }));
  history.push({ role: "assistant", content }, { role: "user", content: results });
  return [content.map((block) => block.text ?? "").join(""), calls.map((call) => [call.name, call.input]), usage.output_tokens];
}

async function main() {
  const loops = {};
  for (const ask of [chat, responses, messages]) {
    for (const streams of [false, true]) {
      const history = [{ role: "user", content: "Go." }];
      const turns = (loops[`${ask.name}-${streams ? "streamed" : "whole"}`] = []);
      do turns.push(await ask(history, streams));
      while (turns.at(-1)[1].length);
    }
  }
  console.log(JSON.stringify(loops));
}

main();
