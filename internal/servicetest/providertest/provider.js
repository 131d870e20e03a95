// The real oidc-provider on loopback. Tests steer it by posting JSON to /control.
import { createPrivateKey, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json, text } from "node:stream/consumers";
import Provider from "oidc-provider";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;
const newKey = () => ({ ...generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ format: "jwk" }), kid: randomUUID() });

// people maps a login to its claims. forge changes the claims of ID tokens, and stranger signs them with an unknown key.
const state = { people: {}, redirect: "http://127.0.0.1/console/sign-in/", forge: null, stranger: false, down: false, refresh: true };

function forged(token, key) {
  const [header, payload] = token.split(".");
  const claims = { ...JSON.parse(Buffer.from(payload, "base64url")), ...state.forge };
  const signed = `${header}.${Buffer.from(JSON.stringify(claims)).toString("base64url")}`;
  const signer = createPrivateKey({ key: state.stranger ? newKey() : key, format: "jwk" });
  return `${signed}.${sign("sha256", Buffer.from(signed), { key: signer, dsaEncoding: "ieee-p1363" }).toString("base64url")}`;
}

// The library's own pages load a font from the internet.
const page = (ctx, form = "") => { ctx.body = `<!doctype html><title>Provider</title>${form}`; };
const stored = new Map();

/** Outlives a change of keys, for which the library needs a new instance. */
class Adapter {
  constructor(model) { this.model = model; }
  async upsert(id, payload) { stored.set(this.model + id, payload); }
  async find(id) { return stored.get(this.model + id); }
  async findByUid(uid) { return [...stored.values()].findLast((p) => p.kind === this.model && p.uid === uid); }
  async findByUserCode(code) { return [...stored.values()].find((p) => p.userCode === code); }
  async consume(id) { stored.get(this.model + id).consumed = Math.floor(Date.now() / 1000); }
  async destroy(id) { stored.delete(this.model + id); }
  async revokeByGrantId(id) { stored.forEach((p, key) => p.grantId === id && stored.delete(key)); }
}

function start(key) {
  const provider = new Provider(issuer, {
    adapter: Adapter,
    jwks: { keys: [key] },
    cookies: { keys: ["for tests"] },
    clients: [{
      client_id: "whoasked", client_secret: "for+tests/only", id_token_signed_response_alg: "ES256",
      application_type: state.redirect.startsWith("https") ? "web" : "native", // which may use any port on loopback
      redirect_uris: [state.redirect], grant_types: ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"],
    }],
    claims: { email: ["email", "email_verified"], groups: ["groups"] },
    pkce: { required: () => true },
    rotateRefreshToken: true,
    issueRefreshToken: () => state.refresh,
    expiresWithSession: () => false,
    ttl: Object.fromEntries(["AccessToken", "DeviceCode", "Grant", "IdToken", "Interaction", "RefreshToken", "Session"].map((kind) => [kind, 3600])),
    renderError: (ctx, out) => { ctx.body = out; },
    findAccount: (_, sub) => state.people[sub] ? { accountId: sub, claims: () => ({ sub, email: `${sub}@example.com`, ...state.people[sub] }) } : undefined,
    features: {
      devInteractions: { enabled: false },
      deviceFlow: { enabled: true, userCodeInputSource: page, userCodeConfirmSource: page, successSource: page },
    },
  });
  provider.use(async (ctx, next) => {
    if (ctx.path.startsWith("/interaction/")) return interact(provider, ctx);
    await next();
    if (ctx.body?.device_code) ctx.body.interval = 1;
    if (ctx.body?.id_token && (state.forge || state.stranger)) ctx.body.id_token = forged(ctx.body.id_token, key);
  });
  return provider.callback();
}

/** Asks for a login where the library wants one, and consents to everything. */
async function interact(provider, ctx) {
  const { prompt, session, params } = await provider.interactionDetails(ctx.req, ctx.res);
  let result;
  if (prompt.name !== "login") {
    const grant = new provider.Grant({ accountId: session.accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    result = { consent: { grantId: await grant.save() } };
  } else if (ctx.method === "POST") {
    const login = new URLSearchParams(await text(ctx.req)).get("login");
    result = state.people[login] ? { login: { accountId: login, ts: state.people[login].ts } } : { error: "access_denied" };
  } else {
    return page(ctx, `<form method="post" action="${ctx.path}"><input name="login"><button>Continue</button></form>`);
  }
  ctx.status = 303;
  ctx.redirect(await provider.interactionResult(ctx.req, ctx.res, result));
}

let key = newKey();
let answer = start(key);
server.on("request", async (request, response) => {
  if (request.url !== "/control") return state.down ? request.socket.destroy() : answer(request, response);
  const { people, rotate, ...change } = await json(request);
  Object.assign(state, change);
  Object.assign(state.people, people);
  if (rotate || change.redirect) answer = start((key = rotate ? newKey() : key));
  response.end();
});
process.stdin.resume().on("end", () => process.exit());
console.log(issuer);
