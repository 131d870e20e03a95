import { call, Refusal } from "./api.js";
import { credential, forgetCredential, keepCredential } from "./credential.js";
import { announce, field, form, h, messageOf } from "./dom.js";

/** @param {string} token @param {boolean} stay */
async function signIn(token, stay) {
  const invalid = new Error("This token is not valid.");
  if (!/^[!-~]+$/.test(token)) throw invalid;
  /** @type {Identity} */
  const me = await call("GET", "whoami", { token }).catch((error) => {
    throw error instanceof Refusal && error.status === 401 ? invalid : error;
  });
  if (me.role === "agent") throw new Error("This is an agent's token. Use a person's.");
  if (credential() && credential() !== token) forgetCredential();
  keepCredential(token, stay);
}

/** Takes a credential from the address, if it has one. A bad one does not leave the tab's earlier person acting. */
export async function signInFromLink() {
  if (!location.hash.startsWith("#token=")) return;
  const token = location.hash.slice("#token=".length);
  history.replaceState(null, "", "#/");
  keepCredential("", false);
  await signIn(token, false).catch((error) => announce(messageOf(error), "bad"));
}

/** @param {() => unknown} done is called once the tab has a credential */
export async function signInScreen(done) {
  const { page } = await call("GET", "sign-in").catch(() => ({}));
  return form("card sign-in", ({ token = "", stay }) => signIn(token, Boolean(stay)).then(done),
    h("h1", "", "Sign in"),
    page && h("button", { type: "button", className: "primary", onclick: () => location.assign(page + location.hash) }, "Sign in with your company's account"),
    field("Token", { name: "token", type: "password", required: true, autocomplete: "current-password" }),
    h("label", "check", h("input", { type: "checkbox", name: "stay" }), "Stay signed in on this device"),
    h("button", page ? "" : "primary", "Sign in"),
    h("p", "muted", "An admin makes one with ", h("code", "", "whoasked token add NAME --role approver")));
}
