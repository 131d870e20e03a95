/**
 * Lets a TypeScript agent use whoasked. The short way is the safe one:
 *
 *     const client = await connect();
 *     const session = client.start(prompt, { user: "dana" });
 *     const send = session.guard("send_email", deliver);
 *
 * A guarded tool runs only if the service has said yes to that very call.
 */
export { type Client, connect, type ConnectOptions } from "./client.js";
export { ServiceError, StoppedError, WhoaskedError } from "./errors.js";
export { guardLangChainTools, guardOpenAITools, guardVercelTools } from "./frameworks.js";
export { guard } from "./guard.js";
export type { Session } from "./session.js";
export { Source } from "./source.js";
export type { Effect, Grant, RequestOptions, Verdict } from "./types.js";
