import type { Verdict } from "./types.js";

/** Any error of this package. A guarded tool that throws one has not run. */
export class WhoaskedError extends Error {
  override name = "WhoaskedError";
}

/** The service refused a request, or could not be reached, in which case the status is 0. */
export class ServiceError extends WhoaskedError {
  override name = "ServiceError";

  constructor(
    readonly status: number,
    readonly code: string,
    readonly reason: string,
  ) {
    super(`${reason} (${code})`);
  }

  /** Whether the same request would be refused again. */
  get lasting(): boolean {
    return this.status >= 300 && this.status < 500 && this.status !== 429;
  }
}

/** The service did not let a call run. The message quotes no source, so the model may see it. */
export class StoppedError extends WhoaskedError {
  override name = "StoppedError";

  /** @param code is denied, changed, expired, used, revoked or unknown. */
  constructor(
    readonly code: string,
    message: string,
    readonly verdict: Verdict,
  ) {
    super(`whoasked stopped the call (${code}): ${message}`);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
