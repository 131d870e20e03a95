import { randomBytes } from "node:crypto";

import { messageOf, WhoaskedError } from "./errors.js";
import type { Event } from "./types.js";

const MAX_EVENT_BYTES = 8 << 20;
const PART_CHARACTERS = 1 << 20; // JSON writes one as six bytes at worst

export function newId(prefix: string): string {
  return `${prefix}-${randomBytes(8).toString("hex")}`;
}

/** Writes out what JSON.stringify would drop in silence, since the service must see all that a tool gets. */
function plain(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  if (original instanceof Uint8Array || original instanceof ArrayBuffer) return new TextDecoder().decode(original);
  if (value instanceof Map || value instanceof URLSearchParams) return Object.fromEntries(value as Iterable<[string, unknown]>);
  if (value instanceof Set) return [...(value as Set<unknown>)];
  if (value instanceof Error) return value.message;
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return String(value);
  return value;
}

export function encode(value: unknown): string {
  try {
    return JSON.stringify(value, plain) ?? "";
  } catch (error) {
    throw new WhoaskedError(`a value has no JSON form: ${messageOf(error)}`);
  }
}

export function fits(data: string): boolean {
  return Buffer.byteLength(data) <= MAX_EVENT_BYTES;
}

/** Text that is too long for one event goes on in sources, each of which continues the one before. */
export function* encodeParts(event: Event): Generator<string> {
  const whole = encode(event);
  const text = event.text;
  if (fits(whole) || !text) {
    yield whole;
    return;
  }
  for (let start = 0; start < text.length; ) {
    let end = start + PART_CHARACTERS;
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++; // a surrogate pair stays whole
    yield encode({ ...event, text: text.slice(start, end) });
    const source = event.type === "source" ? event : { type: "source", session: event.session, observe: event.observe, kind: event.type };
    event = { ...source, continues: event.id, id: newId("s") };
    start = end;
  }
}
