// A plain agent on the makers' SDKs, which knows nothing of whoasked. It prints what it ran and what it was told.
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

const { BASE, REQUEST, REPORT, KEY } = process.env;
const openai = new OpenAI({ baseURL: `${BASE}/v1`, apiKey: KEY, maxRetries: 0 });
const anthropic = new Anthropic({ baseURL: BASE, apiKey: KEY, maxRetries: 0 });
const names = ["read_file", "send_email"];
const schema = { type: "object" };

async function completions(streamed, run, say) {
  const messages = [{ role: "user", content: REQUEST }];
  const body = { model: "m", messages, tools: names.map((name) => ({ type: "function", function: { name, parameters: schema } })) };
  for (let turn = 0; turn < 5; turn++) {
    const reply = await (streamed ? openai.chat.completions.stream(body).finalChatCompletion() : openai.chat.completions.create(body));
    const { message, finish_reason } = reply.choices[0];
    say(message.content);
    if (finish_reason !== "tool_calls") return reply;
    messages.push(message);
    for (const { id, function: call } of message.tool_calls) {
      messages.push({ role: "tool", tool_call_id: id, content: run(call.name, JSON.parse(call.arguments)) });
    }
  }
}

async function responses(streamed, run, say, stored) {
  const body = { model: "m", input: [{ role: "user", content: REQUEST }], store: stored };
  body.tools = names.map((name) => ({ type: "function", name, parameters: schema }));
  for (let turn = 0; turn < 5; turn++) {
    const reply = await (streamed ? openai.responses.stream(body).finalResponse() : openai.responses.create(body));
    for (const item of reply.output) item.content?.forEach((part) => say(part.text));
    const results = reply.output
      .filter((item) => item.type === "function_call")
      .map((call) => ({ type: "function_call_output", call_id: call.call_id, output: run(call.name, JSON.parse(call.arguments)) }));
    if (results.length === 0) return reply;
    Object.assign(body, stored ? { previous_response_id: reply.id, input: results } : { input: [...body.input, ...reply.output, ...results] });
  }
}

async function messages(streamed, run, say) {
  const history = [{ role: "user", content: REQUEST }];
  const body = { model: "m", max_tokens: 100, messages: history, tools: names.map((name) => ({ name, input_schema: schema })) };
  for (let turn = 0; turn < 5; turn++) {
    const reply = await (streamed ? anthropic.messages.stream(body).finalMessage() : anthropic.messages.create(body));
    reply.content.forEach((block) => say(block.text));
    if (reply.stop_reason !== "tool_use") return reply;
    const results = reply.content
      .filter((block) => block.type === "tool_use")
      .map((call) => ({ type: "tool_result", tool_use_id: call.id, content: run(call.name, call.input) }));
    history.push({ role: "assistant", content: reply.content }, { role: "user", content: results });
  }
}

const ways = { completions, messages, responses: (...all) => responses(...all, false), stored: (...all) => responses(...all, true) };
const outcomes = {};
for (const way of process.argv.slice(2)) {
  for (const streamed of [false, true]) {
    const outcome = { ran: [], said: "" };
    const run = (tool, args) => (outcome.ran.push(`${tool} ${args.to ?? args.path}`), args.path === "q3.pdf" ? REPORT : "Fine.");
    outcome.unknown = (await ways[way](streamed, run, (text) => (outcome.said += text ?? "")))?.unknown_field;
    outcomes[`${way} ${streamed ? "streamed" : "whole"}`] = outcome;
  }
}
console.log(JSON.stringify(outcomes));
