/**
 * Guards for the tools of agent frameworks. They know each framework's tools by their shape, so this package depends
 * on none. Each returns new tools. Without a session, those must be called inside `Session.run`.
 */
import { types } from "node:util";

import { WhoaskedError } from "./errors.js";
import { runGuarded, streamGuarded } from "./guard.js";
import { parseObject } from "./service.js";
import type { Session } from "./session.js";

interface VercelTool {
  execute?: (input: unknown, options?: { abortSignal?: AbortSignal }) => unknown;
}

/** For the Vercel AI SDK. A tool without `execute` is run by the provider or by your own code, and stays as it is. */
export function guardVercelTools<Tools extends Record<string, object>>(tools: Tools, session?: Session): Tools {
  const guarded = Object.entries(tools).map(([name, tool]: [string, VercelTool]) => {
    const original = tool.execute;
    if (!original) return [name, tool];
    const execute: VercelTool["execute"] = (input, options) => {
      const call = { session, tool: name, input, signal: options?.abortSignal };
      const run = (): unknown => original.call(tool, input, options);
      return types.isGeneratorFunction(original) ? streamGuarded(call, run as () => AsyncIterable<unknown>) : runGuarded(call, () => finalValue(run()));
    };
    return [name, { ...tool, execute }];
  });
  return Object.fromEntries(guarded) as Tools;
}

interface OpenAITool {
  type: string;
  name: string;
  outputSchema?: unknown;
  invoke(context: unknown, input: string, details?: { signal?: AbortSignal }): Promise<unknown>;
}

/** For the OpenAI Agents SDK. A hosted tool runs at the provider, and stays as it is. */
export function guardOpenAITools<Tool extends { type: string; name: string }>(tools: readonly Tool[], session?: Session): Tool[] {
  return tools.map((tool) => {
    if (tool.type === "hosted_tool") return tool;
    if (tool.type !== "function") throw new TypeError(`${tool.name} is no function tool; guard what it runs with session.guard`);
    const original = tool as unknown as OpenAITool;
    const invoke: OpenAITool["invoke"] = async (context, input, details) => {
      try {
        const call = { session, tool: tool.name, input: parseObject(input) ?? input, signal: details?.signal };
        return await runGuarded(call, () => original.invoke(context, input, details));
      } catch (error) {
        // The SDK ends the whole run at an error, where the model should hear why its call was stopped.
        if (error instanceof WhoaskedError && !original.outputSchema) return error.message;
        throw error;
      }
    };
    return { ...tool, invoke };
  });
}

interface LangChainTool {
  /** Every tool's class implements this. It gets the arguments once the schema has parsed them. */
  _call(input: unknown, manager?: unknown, config?: { signal?: AbortSignal }): unknown;
}

/** For LangChain and LangGraph. */
export function guardLangChainTools<Tool extends { name: string }>(tools: readonly Tool[], session?: Session): Tool[] {
  return tools.map((tool) => {
    const original = tool as unknown as LangChainTool;
    if (typeof original._call !== "function") throw new TypeError(`${tool.name} was not made with tool() or a tool's class`);
    const _call: LangChainTool["_call"] = (input, manager, config) =>
      runGuarded({ session, tool: tool.name, input, signal: config?.signal }, async () => finalValue(await original._call(input, manager, config)));
    return Object.assign(Object.create(Object.getPrototypeOf(tool) as object) as Tool, tool, { _call });
  });
}

/** A function that turns out to return a stream is read to its end, so that its result can be recorded. */
async function finalValue(result: unknown): Promise<unknown> {
  if (typeof result !== "object" || result === null || !(Symbol.asyncIterator in result)) return result;
  const values = (result as AsyncIterable<unknown>)[Symbol.asyncIterator]();
  for (let last: unknown; ; ) {
    const next = await values.next();
    if (next.done) return next.value ?? last;
    last = next.value;
  }
}
