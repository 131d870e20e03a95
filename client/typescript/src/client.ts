import { newId } from "./encode.js";
import { WhoaskedError } from "./errors.js";
import { Queue } from "./queue.js";
import { Service } from "./service.js";
import { type Connection, Session } from "./session.js";
import { Trial } from "./trial.js";
import type { RequestOptions } from "./types.js";

export interface ConnectOptions {
  /** The default is WHOASKED_URL. */
  url?: string;
  /** The default is WHOASKED_TOKEN. */
  token?: string;
  /** In milliseconds. It bounds each exchange with the service, but not the wait for a person. */
  timeout?: number;
  /** Asks for a trial, which the service grants only under allow_observe. WHOASKED_OBSERVE=1 does the same. */
  observe?: boolean;
}

/** Checks that the service answers and that the token is an agent's. */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
  const { WHOASKED_URL, WHOASKED_TOKEN, WHOASKED_OBSERVE } = process.env;
  const url = (options.url || WHOASKED_URL)?.trim();
  const token = (options.token || WHOASKED_TOKEN)?.trim();
  if (!url || !token) {
    throw new WhoaskedError("set WHOASKED_URL and WHOASKED_TOKEN; 'whoasked token add NAME --role agent' makes a token");
  }
  const service = new Service(url, token, options.timeout ?? 20_000);
  const trial = new Trial(options.observe || /^\s*(1|true)\s*$/i.test(WHOASKED_OBSERVE ?? ""), service);
  const who = await trial.greet();
  if (who.role !== "agent") throw new WhoaskedError(`the token ${who.name} has the role ${who.role}, and only an agent's can publish`);
  return new Client({ service, trial, queue: new Queue(service) });
}

/** One agent's connection, made by `connect`. */
export class Client {
  readonly #connection: Connection;
  #closed?: Promise<void>;

  /** @internal */
  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Begins a session with the user's request, or goes on with the one that is named. */
  start(text: string, { session, ...request }: RequestOptions & { session?: string } = {}): Session {
    const started = new Session(session || newId("s"), this.#connection);
    started.ask(text, request);
    return started;
  }

  /** Waits until everything recorded so far is durable in the service. */
  flush(): Promise<void> {
    return this.#connection.queue.flush(this.#connection.service.timeout);
  }

  /** Flushes and disconnects. During a trial it waits only briefly, and logs what it could not send. */
  close(): Promise<void> {
    const { queue, trial } = this.#connection;
    return (this.#closed ??= queue
      .flush(trial.patience)
      .catch((error: unknown) => trial.tolerate(error))
      .finally(() => queue.close()));
  }
}
