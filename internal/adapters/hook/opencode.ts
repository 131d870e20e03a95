// Written by `whoasked hook install opencode`, and removed by `whoasked hook uninstall opencode`.
import { spawn } from "node:child_process";
import type { Plugin } from "@opencode-ai/plugin";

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

export const Whoasked: Plugin = async ({ directory }) => {
  const roots = new Map<string, string>(); // of subagents' sessions
  const commands = new Map<string, string>(); // as typed, until their text arrives as a message
  const refused = new Set<string>(); // calls whose error is the hook's own, and no result
  const answers = new Map<string, string>();
  let version: string | undefined;
  // OpenCode does not wait for what `event` does, so a check waits for it here.
  let recorded: Promise<unknown> = Promise.resolve();

  function hook(event: string, session: string, fields: object): Promise<string | undefined> {
    const root = roots.get(session);
    return run({ hook_event_name: event, session_id: root ?? session, agent_id: root && session, cwd: directory, version, ...fields });
  }
  function record(event: string, session: string, fields: object): Promise<unknown> {
    return (recorded = recorded.then(() => hook(event, session, fields)));
  }

  return {
    "command.execute.before": async (input) => {
      commands.set(input.sessionID, `/${input.command} ${input.arguments}`);
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = commands.get(sessionID);
      commands.delete(sessionID);
      const text = (inserted: boolean): string =>
        parts.flatMap((part) => (part.type === "text" && Boolean(part.synthetic || typed) === inserted ? [part.text] : [])).join("\n");
      await record("UserPromptSubmit", sessionID, { prompt: typed ?? text(false), inserted: text(true) });
    },
    "tool.execute.before": async ({ sessionID, tool, callID }, { args }) => {
      await recorded;
      const refusal = await hook("PreToolUse", sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID });
      if (refusal) {
        refused.add(callID);
        throw new Error(refusal);
      }
    },
    "tool.execute.after": async ({ sessionID, tool, callID, args }, result) => {
      await record("PostToolUse", sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID, tool_response: result?.output ?? result });
    },
    event: async ({ event }) => {
      if (event.type === "session.created" || event.type === "session.updated") {
        const { id, parentID } = event.properties.info;
        version = event.properties.info.version;
        if (parentID) roots.set(id, roots.get(parentID) ?? parentID);
      } else if (event.type === "message.part.updated") {
        const { part } = event.properties;
        if (part.type === "text" && part.time?.end) answers.set(part.sessionID, part.text);
        if (part.type === "tool" && part.state.status === "error" && !refused.delete(part.callID)) {
          await record("PostToolUseFailure", part.sessionID, { tool_name: part.tool, tool_input: part.state.input, tool_use_id: part.callID, error: part.state.error });
        }
      } else if (event.type === "session.idle") {
        const { sessionID } = event.properties;
        const answer = answers.get(sessionID);
        answers.delete(sessionID);
        await record("Stop", sessionID, { last_assistant_message: answer });
      }
    },
  };
};
