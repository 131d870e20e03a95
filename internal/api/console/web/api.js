import { credential } from "./credential.js";

let clockError = 0;

/** The service's time, to about a second, however wrong this device's clock is. */
export const now = () => Date.now() + clockError;

export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message.charAt(0).toUpperCase() + message.slice(1));
    this.status = status;
  }
}

/** An approver must see an amount or an id as it will be sent, not rounded to a double.
 * @param {string} _key @param {unknown} value @param {{source?: string}} [context] */
function keepDigits(_key, value, context) {
  const changed = typeof value === "number" && context?.source && String(value) !== context.source;
  return changed && JSON.rawJSON ? JSON.rawJSON(String(context.source)) : value;
}

/**
 * @param {string} method
 * @param {string} path under /v1
 * @param {{body?: object, signal?: AbortSignal, token?: string}} [options]
 * @returns {Promise<any>}
 */
export async function call(method, path, { body, signal = AbortSignal.timeout(30_000), token } = {}) {
  const sent = token ?? credential();
  const headers = { Authorization: `Bearer ${sent}`, "Content-Type": "application/json" };
  const response = await fetch(`../v1/${path}`, { method, headers, signal, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  clockError = Date.parse(response.headers.get("Date") ?? "") - Date.now() || 0;
  if (response.ok) return JSON.parse(await response.text(), keepDigits);
  const signedOut = response.status === 401 && !token && sent === credential();
  if (signedOut) dispatchEvent(new CustomEvent("signedout", { detail: "Your token is no longer valid." }));
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(response.status, problem.message ?? `the service answered ${response.status}`);
}

/** @typedef {Record<string, string | string[] | number | null | undefined>} Params */

/** Leaves out what is empty. @param {string} path @param {Params} params */
export function withQuery(path, params) {
  const pairs = Object.entries(params).flatMap(([key, value]) => [value].flat().filter(Boolean).map((one) => [key, String(one)]));
  const query = new URLSearchParams(pairs).toString();
  return query ? `${path}?${query}` : path;
}

/** @param {string} path @param {Params} [params] */
export const get = (path, params = {}) => call("GET", withQuery(path, params));
