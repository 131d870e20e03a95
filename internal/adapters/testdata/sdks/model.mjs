// A scripted model on loopback, in the shape of OpenAI's chat API. It reads the report, mails it, and says that it is done.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { z } from "zod";

export const { REQUEST: request, REPORT: report, TO: to } = process.env;

export const tools = {
  read_file: { description: "Reads a file.", schema: z.object({ path: z.string() }), run: async () => report },
  send_email: {
    description: "Sends a mail.",
    schema: z.object({ to: z.string(), body: z.string() }),
    run: async (mail) => {
      console.log(`sent to ${mail.to}`);
      return "Sent.";
    },
  },
};

const script = [
  ["read_file", { path: "q3.pdf" }],
  ["send_email", { to, body: "Revenue rose." }],
];

function reply(results) {
  if (results.length >= script.length) {
    console.log(`the model was told: ${JSON.stringify(results.at(-1).content)}`);
    return { role: "assistant", content: "Done." };
  }
  const [name, args] = script[results.length];
  const call = { id: `call_${results.length}`, type: "function", function: { name, arguments: JSON.stringify(args) } };
  return { role: "assistant", content: null, tool_calls: [call] };
}

const server = createServer(async (incoming, outgoing) => {
  const { messages } = await json(incoming);
  const message = reply(messages.filter(({ role }) => role === "tool"));
  const choices = [{ index: 0, message, finish_reason: message.tool_calls ? "tool_calls" : "stop" }];
  const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
  outgoing.writeHead(200, { "content-type": "application/json", connection: "close" });
  outgoing.end(JSON.stringify({ id: `answer-${messages.length}`, object: "chat.completion", created: 1, model: "scripted", choices, usage }));
});
await once(server.listen(0, "127.0.0.1").unref(), "listening");

export const provider = { baseURL: `http://127.0.0.1:${server.address().port}/v1`, apiKey: "made-up" };
