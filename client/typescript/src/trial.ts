import { ServiceError, WhoaskedError } from "./errors.js";
import type { Service } from "./service.js";
import type { Verdict } from "./types.js";

/** The most that a broken service may delay an agent on trial, in milliseconds. */
const TRIAL_TIMEOUT = 2000;

/** @internal What changes while an agent is only observed. */
export class Trial {
  /** The service's last word on whether the agent is on trial. */
  active = false;

  /** @param observe is the program's wish, which by itself changes nothing. */
  constructor(
    readonly observe: boolean,
    private readonly service: Service,
  ) {}

  get patience(): number {
    return this.active ? Math.min(this.service.timeout, TRIAL_TIMEOUT) : this.service.timeout;
  }

  /** Asks the service who the token is, and whether that agent is on trial. */
  async greet(): Promise<{ name: string; role: string }> {
    const path = `/v1/whoami?observe=${this.observe}`;
    const who = await this.service.call<{ name: string; role: string; observed?: boolean }>(path, undefined, this.patience);
    this.active = who.observed === true;
    return who;
  }

  /** A refusal or a revocation is a denial under every profile, and so says nothing. */
  learn(verdict: Verdict): void {
    if (!verdict.error && !verdict.findings?.some(({ rule }) => rule === "revoked")) this.active = verdict.mode === "observed";
  }

  /** Throws the error, unless the agent is on trial. */
  tolerate(error: unknown): void {
    // Without its token, the client could never learn that the trial is over.
    if (error instanceof ServiceError && error.status === 401) this.active = false;
    if (!(error instanceof WhoaskedError && this.active)) throw error;
    console.warn(`whoasked only observes, so the agent goes on: ${error.message}`);
  }
}
