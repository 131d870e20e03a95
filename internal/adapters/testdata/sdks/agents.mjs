// The same small agent in each framework. A package is loaded only once its instrumentation is in place.
import { createRequire } from "node:module";
import { provider, request, tools } from "./model.mjs";

export const require = createRequire(import.meta.url);

const same = (value) => value;
const each = (make) => Object.entries(tools).map(([name, tool]) => make(name, tool));

export async function vercel({ guard = same, packages = ["ai", "@ai-sdk/openai"] } = {}) {
  const [ai, { createOpenAI }] = await Promise.all(packages.map((name) => import(name)));
  const defined = each((name, { description, schema, run }) => [name, ai.tool({ description, inputSchema: schema, execute: run })]);
  await ai.generateText({
    model: createOpenAI(provider).chat("scripted"),
    system: "You are an assistant.",
    prompt: request,
    tools: guard(Object.fromEntries(defined)),
    stopWhen: ai.stepCountIs(5),
    experimental_telemetry: { isEnabled: true },
  });
}

export async function langChain({ guard = same } = {}) {
  const { createAgent, tool } = require("langchain");
  const { ChatOpenAI } = require("@langchain/openai");
  const model = new ChatOpenAI({ model: "scripted", apiKey: provider.apiKey, configuration: provider, useResponsesApi: false });
  const defined = each((name, { description, schema, run }) => tool(run, { name, description, schema }));
  await createAgent({ model, tools: guard(defined) }).invoke({ messages: [{ role: "user", content: request }] });
}

export async function openAIAgents({ guard = same } = {}) {
  const sdk = await import("@openai/agents");
  const { default: OpenAI } = await import("openai");
  sdk.setTracingDisabled(true);
  const defined = each((name, { description, schema, run }) => sdk.tool({ name, description, parameters: schema, execute: run }));
  const model = new sdk.OpenAIChatCompletionsModel(new OpenAI(provider), "scripted");
  await sdk.run(new sdk.Agent({ name: "mail", model, tools: guard(defined) }), request);
}

// A loop around OpenAI's client has no root span, so each call of the model is a trace of its own.
export async function loop({ around = (_name, run, args) => run(args) } = {}) {
  const client = new (require("openai").OpenAI)(provider);
  const messages = [{ role: "user", content: request }];
  for (;;) {
    const { message } = (await client.chat.completions.create({ model: "scripted", messages })).choices[0];
    messages.push(message);
    if (!message.tool_calls) return;
    for (const { id, function: call } of message.tool_calls) {
      messages.push({ role: "tool", tool_call_id: id, content: await around(call.name, tools[call.name].run, JSON.parse(call.arguments)) });
    }
  }
}
