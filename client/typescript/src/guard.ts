import { AsyncLocalStorage } from "node:async_hooks";
import { inspect, types } from "node:util";

import { encode } from "./encode.js";
import { messageOf, StoppedError, WhoaskedError } from "./errors.js";
import { isObject } from "./service.js";
import type { Session } from "./session.js";
import { Source } from "./source.js";

export type Tool<Args extends unknown[], Result> = (...args: Args) => Result;
export type Guarded<Args extends unknown[], Result> = (...args: Args) => Promise<Awaited<Result>>;

/** @internal The session of the `Session.run` around the running code. */
export const entered = new AsyncLocalStorage<Session>();

/**
 * Wraps a tool, which is best given one object of named arguments. Without a session it must be called inside `Session.run`.
 *
 * Each call is checked, waits for a person if it is held, is confirmed, runs, and has its outcome and result recorded.
 * If the service says no (StoppedError) or cannot be reached (ServiceError), the tool does not run, unless the agent
 * is on trial. A tool that returns a Source can name its origin.
 */
export function guard<Args extends unknown[], Result>(name: string, tool: Tool<Args, Result>, session?: Session): Guarded<Args, Result> {
  if (types.isGeneratorFunction(tool)) throw new TypeError("a generator cannot be guarded, since what it yields would go unrecorded");
  return function (this: unknown, ...args: Args) {
    return runGuarded({ session, tool: name, input: args.length > 1 ? args : args[0] }, () => tool.apply(this, args));
  };
}

/** @internal */
export interface Call {
  session?: Session;
  tool: string;
  input: unknown;
  signal?: AbortSignal;
}

/** @internal */
export async function runGuarded<Result>(call: Call, run: () => Result): Promise<Awaited<Result>> {
  const permit = await obtainPermit(call);
  try {
    return permit.executed(await run());
  } catch (error) {
    throw permit.failed(error);
  }
}

/** @internal Is runGuarded for a tool that yields its progress. The last value is its result. */
export async function* streamGuarded(call: Call, run: () => AsyncIterable<unknown>): AsyncGenerator<unknown> {
  const permit = await obtainPermit(call);
  let last: unknown;
  let ended = false;
  try {
    for await (last of run()) yield last;
  } catch (error) {
    ended = true;
    throw permit.failed(error);
  } finally {
    if (!ended) permit.executed(last); // also if the reader stopped early
  }
}

async function obtainPermit({ session = entered.getStore(), tool, input, signal }: Call): Promise<Permit> {
  if (!session) throw new WhoaskedError("a guarded tool was called outside session.run");
  const { trial } = session.connection;
  const snapshot = (): string => encode(isObject(input) ? input : { input });
  let checked = "{}";
  try {
    checked = snapshot();
  } catch (error) {
    trial.tolerate(error);
  }
  const parsed: unknown = JSON.parse(checked);
  const args = isObject(parsed) ? parsed : { input: parsed }; // a URL or a Date is written as a string
  const verdict = await session.check(tool, args);
  try {
    await session.confirm(verdict, tool, args, { signal });
    signal?.throwIfAborted();
    // The caller's own objects can change while a person decides.
    if (!trial.active && snapshot() !== checked) throw new StoppedError("changed", "the arguments changed after they were checked", verdict);
  } catch (error) {
    session.record({ type: "decision", action: verdict.action, outcome: "skipped" });
    throw error;
  }
  return new Permit(session, tool, verdict.action);
}

/** Records what became of a call that may run. */
class Permit {
  constructor(
    private readonly session: Session,
    private readonly tool: string,
    private readonly action: string,
  ) {}

  executed<Result>(result: Result): Result {
    const source = this.end("executed", result instanceof Source ? result : new Source(textOf(result)));
    return result instanceof Source ? (source as Result) : result;
  }

  /** An error's text reaches the model too, and can come from outside. */
  failed(error: unknown): unknown {
    this.end("failed", new Source(messageOf(error)));
    return error;
  }

  private end(outcome: string, source: Source): Source {
    this.session.record({ type: "decision", action: this.action, outcome });
    return this.session.read(new Source(source.text, { ...source, origin: source.origin || `tool:${this.tool}` }), { call: this.action });
  }
}

function textOf(result: unknown): string {
  if (typeof result === "string") return result;
  if (result instanceof Uint8Array) return new TextDecoder().decode(result);
  try {
    return encode(result);
  } catch {
    return inspect(result, { depth: null, maxArrayLength: null, maxStringLength: null });
  }
}
