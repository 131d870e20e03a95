// Is only compiled: each guard must fit its framework's own types.
import { Agent, tool as openAITool } from "@openai/agents";
import { generateText, tool as vercelTool } from "ai";
import { createAgent, tool as langChainTool } from "langchain";
import { z } from "zod";

import { connect, guardLangChainTools, guardOpenAITools, guardVercelTools } from "../../../../client/typescript/dist/index.js";

const session = (await connect()).start("Mail Lee");
const schema = z.object({ to: z.string() });
const send = async ({ to }: { to: string }): Promise<string> => to;
const about = { name: "send", description: "Sends." };

export const sent: string = await session.guard("send", send)({ to: "lee" });
await generateText({ model: "m", prompt: "", tools: guardVercelTools({ send: vercelTool({ inputSchema: schema, execute: send }) }, session) });
new Agent({ name: "a", tools: guardOpenAITools([openAITool({ ...about, parameters: schema, execute: send })], session) });
createAgent({ model: "m", tools: guardLangChainTools([langChainTool(send, { ...about, schema })], session) });
