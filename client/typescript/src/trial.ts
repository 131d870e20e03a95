import { ServiceError, WhoaskedError } from "./errors.js";
import type { Verdict } from "./types.js";

/** The most that a broken service may delay an agent on trial, in milliseconds. */
const TRIAL_TIMEOUT = 2000;

/** What changes while an agent is only observed. */
export class Trial {
  /** The service's last word on whether the agent's profile is observe. */
  observed = false;

  /** @param observe is the program's own choice. */
  constructor(
    readonly observe: boolean,
    private readonly timeout: number,
  ) {}

  get active(): boolean {
    return this.observe || this.observed;
  }

  get patience(): number {
    return this.active ? Math.min(this.timeout, TRIAL_TIMEOUT) : this.timeout;
  }

  /** A refusal or a revocation is a denial under every profile, and so says nothing. */
  learn(verdict: Verdict): void {
    if (!verdict.error && !verdict.findings?.some(({ rule }) => rule === "revoked")) this.observed = verdict.mode === "observed";
  }

  /** Throws the error, unless the agent is on trial. */
  tolerate(error: unknown): void {
    // Without its token, the client could never learn that the trial is over.
    if (error instanceof ServiceError && error.status === 401) this.observed = false;
    if (!(error instanceof WhoaskedError && this.active)) throw error;
    console.warn(`whoasked only observes, so the agent goes on: ${error.message}`);
  }
}
