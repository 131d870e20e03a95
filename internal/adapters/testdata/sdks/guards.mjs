// usage: node guards.mjs FRAMEWORK
// Runs an agent whose tools are guarded by the TypeScript client.
import { connect, guardLangChainTools, guardOpenAITools, guardVercelTools } from "../../../../client/typescript/dist/index.js";
import { langChain, openAIAgents, vercel } from "./agents.mjs";
import { request } from "./model.mjs";

const frameworks = {
  vercel: () => vercel({ guard: guardVercelTools }),
  "vercel-5": () => vercel({ guard: guardVercelTools, packages: ["ai5", "ai5-openai"] }),
  "openai-agents": () => openAIAgents({ guard: guardOpenAITools }),
  langchain: () => langChain({ guard: guardLangChainTools }),
};

const client = await connect();
await client.start(request).run(frameworks[process.argv[2]]);
await client.close();
