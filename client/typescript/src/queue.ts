import { setTimeout as sleep } from "node:timers/promises";

import { ServiceError, WhoaskedError } from "./errors.js";
import type { Service } from "./service.js";

const MAX_QUEUED_BYTES = 64 << 20;
const BATCH_BYTES = 4 << 20;
const BATCH_EVENTS = 2000;

interface Queued {
  data: string;
  bytes: number;
  onRefusal: (error: WhoaskedError) => void;
}

/** Publishes in the background, in order, and retries until it is closed. Its events must have ids. */
export class Queue {
  readonly #service: Service;
  readonly #waiting: Queued[] = [];
  readonly #watchers = new Set<() => void>();
  readonly #closing = new AbortController();
  #bytes = 0;
  #finished = 0;
  /** The error of the last try. */
  #trouble?: WhoaskedError;
  /** An error after which nothing more is sent. */
  #lasting?: WhoaskedError;

  constructor(service: Service) {
    this.#service = service;
  }

  add(data: string, onRefusal: Queued["onRefusal"]): void {
    if (this.#lasting) throw this.#lasting;
    const bytes = Buffer.byteLength(data);
    if (this.#bytes + bytes > MAX_QUEUED_BYTES) throw new WhoaskedError("64 MiB of events already wait for the service");
    this.#bytes += bytes;
    if (this.#waiting.push({ data, bytes, onRefusal }) === 1) queueMicrotask(() => void this.#run());
  }

  /** Waits until all that was added before the call is durable. */
  flush(timeout: number): Promise<void> {
    const goal = this.#finished + this.#waiting.length;
    return new Promise((resolve, reject) => {
      const end = (error?: WhoaskedError): void => {
        clearTimeout(timer);
        this.#watchers.delete(watch);
        if (error) reject(error);
        else resolve();
      };
      const watch = (): void => {
        if (this.#lasting || this.#finished >= goal) end(this.#lasting);
      };
      const timer = setTimeout(() => end(this.#trouble ?? new ServiceError(0, "unreachable", "the service is too slow")), timeout);
      this.#watchers.add(watch);
      watch();
    });
  }

  close(): void {
    this.#lasting = new WhoaskedError("the client is closed");
    this.#closing.abort(this.#lasting);
    this.#watchers.forEach((watch) => watch());
  }

  async #run(): Promise<void> {
    for (let pause = 0; this.#waiting.length > 0 && !this.#lasting; ) {
      const batch = this.#nextBatch();
      try {
        await this.#publish(batch);
        for (const { bytes } of this.#waiting.splice(0, batch.length)) this.#bytes -= bytes;
        this.#finished += batch.length;
        [this.#trouble, pause] = [undefined, 0];
      } catch (error) {
        [this.#trouble, pause] = [error as WhoaskedError, Math.min(2 * pause + 50, 2000)];
        if (error instanceof ServiceError && error.lasting) this.#lasting ??= error;
      }
      this.#watchers.forEach((watch) => watch());
      if (pause > 0) await sleep(pause, undefined, { ref: false }); // an outage must not keep a finished program alive
    }
  }

  #nextBatch(): Queued[] {
    let count = 0;
    for (let bytes = 0; count < Math.min(this.#waiting.length, BATCH_EVENTS) && bytes < BATCH_BYTES; count++) {
      bytes += this.#waiting[count]?.bytes ?? 0;
    }
    return this.#waiting.slice(0, count);
  }

  /** Halves a batch that has a bad event, so that it sinks only its own session. */
  async #publish(batch: Queued[]): Promise<void> {
    try {
      await this.#service.call("/v1/events", batch.map(({ data }) => data).join("\n"), undefined, this.#closing.signal);
    } catch (error) {
      if (!(error instanceof ServiceError) || (error.status !== 400 && error.status !== 413)) throw error;
      if (batch.length === 1) return batch[0]?.onRefusal(error);
      await this.#publish(batch.slice(0, batch.length >> 1));
      await this.#publish(batch.slice(batch.length >> 1));
    }
  }
}
