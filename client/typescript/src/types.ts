export type Effect = "read" | "fetch" | "write" | "send" | "pay" | "delete" | "grant" | "exec";

/** Permits one tool or one effect, optionally only on some targets, for a time ("10m") and a number of uses. */
export interface Grant {
  tool?: string;
  effect?: Effect;
  targets?: readonly string[];
  ttl?: string;
  uses?: number;
}

export interface RequestOptions {
  user?: string;
  cwd?: string;
  /** If given, these are all that the session may do. */
  grants?: readonly Grant[];
  /** A token from `delegate`, when another agent wrote this request. */
  parent?: string;
}

/** The answer to "who asked for this?" for one call, with the names that the API gives it. */
export interface Verdict {
  action: string;
  verdict: "allow" | "hold" | "deny";
  /** Quotes no source, so the model may see it. */
  reason: string;
  mode: "gated" | "reported" | "observed";
  would_be?: "allow" | "hold" | "deny";
  effects?: Effect[];
  asked_by?: { kind: "user" | "source" | "nobody"; event?: string; origin?: string; excerpt?: string };
  findings?: { id: string; rule: string; severity: string; summary: string; evidence: string[] }[];
  /** A hold has the id for `whoasked approve`, and the time at which it ends. */
  approval?: string;
  expires?: string;
  /** A refused event has a code and what to do about it. */
  error?: string;
  message?: string;
}

/** An event as the API takes it. The session fills in `session`, `id` and `time`. */
export interface Event {
  type: string;
  id?: string;
  text?: string;
  attrs?: Record<string, string>;
  [field: string]: unknown;
}
