// Written by `whoasked hook install opencode`, and removed by `whoasked hook uninstall opencode`.
import { spawn } from "node:child_process";
import type { Plugin as Version1 } from "@opencode-ai/plugin";
import type { Plugin as Version2 } from "@opencode/plugin";

const command: string[] = []

/** Runs the hook. It resolves to the reason for a refusal, and a hook that fails refuses. */
function run(input: object): Promise<string | undefined> {
  const failed = "whoasked could not check this call, so it did not run. The user can find the cause with 'whoasked doctor'.";
  return new Promise((resolve) => {
    const child = spawn(command[0], command.slice(1), { stdio: ["pipe", "pipe", "ignore"] });
    let answer = "";
    child.stdout.setEncoding("utf8").on("data", (text: string) => (answer += text));
    child.on("error", () => resolve(failed));
    child.on("close", (status) => resolve(status !== 0 ? failed : answer ? JSON.parse(answer).reason : undefined));
    child.stdin.on("error", () => {}).end(JSON.stringify(input));
  });
}

/** Tells the hook what happens in one folder, in Claude Code's form. */
class Hook {
  /** The session that the user began, for each that is known. A subagent's is its parent's. */
  readonly roots = new Map<string, string>();
  readonly answers = new Map<string, string>();
  version?: string;
  /** OpenCode does not wait for what its events cause, so a check waits for it here. */
  private recorded: Promise<unknown> = Promise.resolve();

  constructor(private readonly cwd: string) {}

  private call(event: string, session: string, fields: object): Promise<string | undefined> {
    const root = this.roots.get(session) ?? session;
    const subagent = root === session ? undefined : session;
    return run({ hook_event_name: event, session_id: root, agent_id: subagent, cwd: this.cwd, version: this.version, ...fields });
  }

  record(event: string, session: string, fields: object): Promise<unknown> {
    return (this.recorded = this.recorded.then(() => this.call(event, session, fields)));
  }

  /** Throws if the call may not run. */
  async check(session: string, fields: object): Promise<void> {
    await this.recorded;
    const refusal = await this.call("PreToolUse", session, fields);
    if (refusal) throw new Error(refusal);
  }

  stop(session: string): Promise<unknown> {
    const answer = this.answers.get(session);
    this.answers.delete(session);
    return this.record("Stop", session, { last_assistant_message: answer });
  }
}

const server: Version1 = async ({ directory }) => {
  const hook = new Hook(directory);
  const commands = new Map<string, string>(); // as typed, until their text arrives as a message
  const refused = new Set<string>(); // calls whose error is the hook's own, and no result

  return {
    "command.execute.before": async (input) => {
      commands.set(input.sessionID, `/${input.command} ${input.arguments}`);
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = commands.get(sessionID);
      commands.delete(sessionID);
      const text = (inserted: boolean): string =>
        parts.flatMap((part) => (part.type === "text" && Boolean(part.synthetic || typed) === inserted ? [part.text] : [])).join("\n");
      await hook.record("UserPromptSubmit", sessionID, { prompt: typed ?? text(false), inserted: text(true) });
    },
    "tool.execute.before": async ({ sessionID, tool, callID }, { args }) => {
      refused.add(callID);
      await hook.check(sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID });
      refused.delete(callID);
    },
    "tool.execute.after": async ({ sessionID, tool, callID, args }, result) => {
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
      await hook.record("PostToolUse", sessionID, { ...call, tool_response: result?.output ?? result });
    },
    event: async ({ event }) => {
      if (event.type === "session.created" || event.type === "session.updated") {
        const { id, parentID, version } = event.properties.info;
        hook.version = version;
        if (parentID) hook.roots.set(id, hook.roots.get(parentID) ?? parentID);
      } else if (event.type === "message.part.updated") {
        const { part } = event.properties;
        if (part.type === "text" && part.time?.end) hook.answers.set(part.sessionID, part.text);
        if (part.type === "tool" && part.state.status === "error" && !refused.delete(part.callID)) {
          const call = { tool_name: part.tool, tool_input: part.state.input, tool_use_id: part.callID };
          await hook.record("PostToolUseFailure", part.sessionID, { ...call, error: part.state.error });
        }
      } else if (event.type === "session.idle") {
        await hook.stop(event.properties.sessionID);
      }
    },
  };
};

async function setup(context: Version2.Context): Promise<() => void> {
  const hook = new Hook(context.location.directory);
  hook.version = context.app.version;

  async function findRoot(sessionID: string): Promise<string> {
    if (!hook.roots.has(sessionID)) {
      const { parentID } = await context.session.get({ sessionID });
      hook.roots.set(sessionID, parentID ? await findRoot(parentID) : sessionID);
    }
    return hook.roots.get(sessionID) ?? sessionID;
  }
  // The calls that a script of the tool "execute" makes share its id, so the hook gives them their own.
  const scripts = new Set<string>();
  function describe({ tool, input, id }: { tool: string; input: unknown; id: string }): object {
    return { tool_name: tool, tool_input: input, tool_use_id: scripts.has(id) && tool !== "execute" ? undefined : id };
  }

  await context.session.hook("prompt", async ({ sessionID, prompt, metadata }) => {
    await findRoot(sessionID);
    const scheduled = metadata?.schedule ? { agent_id: "schedule" } : {}; // the model may have written it
    await hook.record("UserPromptSubmit", sessionID, { prompt: prompt.text, ...scheduled });
  });
  await context.tool.hook("execute.before", async (call) => {
    await findRoot(call.sessionID);
    await hook.check(call.sessionID, describe(call));
    if (call.tool === "execute") scripts.add(call.id);
  });
  await context.tool.hook("execute.after", async (call) => {
    if (call.tool === "execute") scripts.delete(call.id);
    if (call.status === "error") await hook.record("PostToolUseFailure", call.sessionID, { ...describe(call), error: call.error.message });
    else await hook.record("PostToolUse", call.sessionID, { ...describe(call), tool_response: shown(call.result) });
  });

  const listening = new AbortController();
  void (async () => {
    for await (const { type, data } of context.event.subscribe({ signal: listening.signal })) {
      if (!("sessionID" in data) || !hook.roots.has(data.sessionID)) continue; // it is another folder's
      if (type === "session.text.ended") hook.answers.set(data.sessionID, data.text);
      if (type === "session.execution.succeeded") void hook.stop(data.sessionID);
      const inserted = type === "session.inbox.enqueued" && untyped(data.item);
      if (inserted) void hook.record("UserPromptSubmit", data.sessionID, { inserted });
    }
  })().catch(() => {}); // it ends with the plugin
  return () => listening.abort();
}

/** Is the text that the model gets of a result. */
function shown({ content, output }: { content?: string | readonly { text?: string }[]; output?: unknown }): unknown {
  return typeof content === "string" ? content : content?.map((part) => part.text ?? "").join("\n") || output;
}

/** Is what a message shows the model besides the user's words: attached files, or the output of a background command. */
function untyped({ type, payload }: { type: string; payload?: { text?: string; files?: { mime: string; data?: string }[] } }): string {
  if (type === "synthetic") return payload?.text ?? "";
  const files = payload?.files?.filter(({ mime }) => !/^(image|audio|video)\/|pdf$/.test(mime)) ?? [];
  return files.map(({ data }) => Buffer.from(data ?? "", "base64").toString()).join("\n");
}

// Version 1 calls `server`, and version 2 `setup`.
export default { id: "whoasked", server, setup };
