import { setTimeout as sleep } from "node:timers/promises";

import { encode, encodeParts, fits, newId } from "./encode.js";
import { messageOf, ServiceError, StoppedError, WhoaskedError } from "./errors.js";
import { entered, guard, type Guarded, type Tool } from "./guard.js";
import type { Queue } from "./queue.js";
import type { Service } from "./service.js";
import { Source } from "./source.js";
import type { Trial } from "./trial.js";
import type { Event, RequestOptions, Verdict } from "./types.js";

/** In milliseconds, and short enough for the proxies that may stand between. */
const LONG_POLL = 25_000;
/** No valid token. An empty one would make the other agent's request pass for a user's. */
const NO_MANDATE = "unavailable";
const ABOUT = { "agent.kind": "typescript", "agent.version": "0.1.0" };

/** @internal */
export interface Connection {
  service: Service;
  queue: Queue;
  trial: Trial;
}

/**
 * One task or conversation, made by `Client.start`.
 *
 * Its recording methods never wait. If one of them loses an event, every later call is refused, since it would be
 * judged on half the story.
 */
export class Session {
  /** @internal */
  readonly connection: Connection;
  readonly id: string;
  #lost?: WhoaskedError;

  /** @internal */
  constructor(id: string, connection: Connection) {
    this.id = id;
    this.connection = connection;
  }

  /** Runs work in which the tools that were guarded without a session belong to this one. */
  run<Result>(work: () => Result): Result {
    return entered.run(this, work);
  }

  /** Is `guard`, for a tool that belongs to this session wherever it is called. */
  guard<Args extends unknown[], Result>(name: string, tool: Tool<Args, Result>): Guarded<Args, Result> {
    return guard(name, tool, this);
  }

  /** Records a turn of the user's. Pass only what a person wrote. */
  ask(text: string, { user, cwd, grants, parent }: RequestOptions = {}): void {
    this.record({ type: "request", text, user, cwd, grants, parent });
  }

  /** Records the assistant's words, to which the user may then agree. */
  say(text: string): void {
    this.record({ type: "message", role: "assistant", text });
  }

  /** Records text that the agent was shown, and returns it with its id. `call` is the action that returned it. */
  read(source: Source, { call }: { call?: string } = {}): Source {
    const { id, text, origin, kind, controller, derivedFrom } = source;
    const event = { type: "source", id, text, origin, kind, controller, call, derived_from: derivedFrom };
    return new Source(text, { ...source, id: this.record(event) });
  }

  /** Ends the task: its grants lapse, and no further call is permitted. */
  end(): void {
    this.ask("", { grants: [] });
  }

  /** Queues any event and returns its id. */
  record(event: Event): string {
    const stamped = this.#stamp(event);
    const lose = (cause: unknown): void => {
      this.#lost ??= new WhoaskedError(`this session lost an event: ${messageOf(cause)}`);
    };
    try {
      for (const part of encodeParts(stamped)) this.connection.queue.add(part, lose);
    } catch (error) {
      lose(error);
    }
    return stamped.id;
  }

  /** Returns the verdict on a call. It permits nothing: an executor that does not use a guard calls `confirm` next. */
  async check(tool: string, args: object): Promise<Verdict> {
    const action = this.#stamp({ type: "action", tool, args });
    const { trial } = this.connection;
    try {
      if (trial.active) await trial.greet(); // it may have ended, which a check that fails would not say
      return await this.#check(encode(action));
    } catch (error) {
      trial.tolerate(error);
    }
    const reason = "The agent is on trial, so the call did not wait for a verdict.";
    return { action: this.record(action), verdict: "allow", mode: "observed", reason };
  }

  /** Resolves once, when the call may run exactly as it is given here. It waits while a person decides. */
  async confirm(verdict: Verdict, tool: string, args: object, { signal }: { signal?: AbortSignal } = {}): Promise<void> {
    const { service, trial } = this.connection;
    // The check has already applied the revocations, and nothing else stops an observed call.
    if (trial.active && verdict.mode === "observed") return;
    if (verdict.verdict !== "allow" && verdict.verdict !== "hold") throw new StoppedError("denied", verdict.message || verdict.reason, verdict);
    if (verdict.approval) console.warn(`whoasked: a call waits for a person: whoasked approve ${verdict.approval}`);
    const body = encode({ session: this.id, action: verdict.action, tool, args });
    for (;;) {
      try {
        const answer = await service.call<{ confirmed?: boolean }>(`/v1/confirm?wait=${LONG_POLL}ms`, body, service.timeout + LONG_POLL, signal);
        if (answer.confirmed === true) return;
        throw new WhoaskedError("the service did not confirm the call");
      } catch (error) {
        if (!(error instanceof ServiceError)) throw error;
        if (error.status === 409 && error.code !== "pending") throw new StoppedError(error.code, error.reason, verdict);
        // An approval outlives a restart of the service, so the wait for it does too.
        if (error.code !== "pending" && (error.lasting || !(Date.now() < Date.parse(verdict.expires ?? "")))) throw error;
      }
      await sleep(250, undefined, { signal });
    }
  }

  /** Returns a token for `parent`, with which that agent can do at most what this session's user asked for. */
  async delegate(agent: string): Promise<string> {
    const { service, queue, trial } = this.connection;
    try {
      await queue.flush(trial.patience);
      if (this.#lost) throw this.#lost;
      return (await service.call<{ token: string }>("/v1/delegations", encode({ session: this.id, to: agent }), trial.patience)).token;
    } catch (error) {
      trial.tolerate(error);
      return NO_MANDATE;
    }
  }

  async #check(action: string): Promise<Verdict> {
    const { service, queue, trial } = this.connection;
    if (!fits(action)) throw new WhoaskedError("the call is larger than 8 MiB");
    await queue.flush(trial.patience);
    // A session on trial asks even after it lost an event, since the kill switch also stops a trial.
    if (this.#lost && !trial.active) throw this.#lost;
    const verdict = await service.call<Verdict>("/v1/check", action, trial.patience);
    trial.learn(verdict);
    if (this.#lost && !trial.active) throw this.#lost;
    if (verdict.error && trial.active) throw new WhoaskedError(verdict.message);
    return verdict;
  }

  #stamp(event: Event): Event & { id: string } {
    return {
      time: new Date().toISOString(),
      observe: this.connection.trial.observe || undefined,
      ...event,
      attrs: event.type === "request" || event.type === "action" ? { ...ABOUT, ...event.attrs } : event.attrs,
      session: this.id,
      id: event.id || newId(event.type.slice(0, 1)),
    };
  }
}
