import { messageOf, ServiceError, WhoaskedError } from "./errors.js";

/** The way to the service. It follows no redirect, which would hand the token to another host. */
export class Service {
  readonly #url: URL;
  readonly #token: string;

  constructor(
    url: string,
    token: string,
    readonly timeout: number,
  ) {
    if (!URL.canParse(url) || !/^https?:\/\//i.test(url)) {
      throw new WhoaskedError("the service's address must be a URL such as http://127.0.0.1:7480");
    }
    if (!/^[ -~]+$/.test(token)) throw new WhoaskedError("the token holds characters that no token has");
    this.#url = new URL(url);
    this.#token = token;
  }

  /** It is a POST if there is a body. */
  async call<Answer>(path: string, body?: string, timeout = this.timeout, signal?: AbortSignal): Promise<Answer> {
    const { origin, pathname, host } = this.#url;
    // Node 20 can collect a signal of AbortSignal.timeout that only AbortSignal.any refers to.
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(new Error("it did not answer in time")), timeout);
    let status: number, text: string;
    try {
      const response = await fetch(origin + pathname.replace(/\/+$/, "") + path, {
        method: body === undefined ? "GET" : "POST",
        headers: { Authorization: `Bearer ${this.#token}`, "Content-Type": "application/json" },
        body,
        redirect: "manual",
        signal: signal ? AbortSignal.any([signal, late.signal]) : late.signal,
      });
      [status, text] = [response.status, await response.text()];
    } catch (error) {
      signal?.throwIfAborted();
      throw new ServiceError(0, "unreachable", `cannot reach the service at ${host}: ${messageOf((error as Error).cause ?? error)}`);
    } finally {
      clearTimeout(timer);
    }
    const answer = parseObject(text) as { error?: string; message?: string } | undefined;
    if (!answer) throw new ServiceError(status, "http_error", `${host} did not answer as a whoasked service does`);
    if (status < 200 || status > 299) {
      throw new ServiceError(status, answer.error ?? "http_error", answer.message ?? `the service answered ${status}`);
    }
    return answer as Answer;
  }
}

export function parseObject(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
