// Sends this tab to the company's provider, and takes it back. What it must remember meanwhile
// stays in the tab, so neither another tab nor a link from elsewhere can finish its sign-in.
import { keepCredential } from "../credential.js";
import { deciding } from "../deciding.js";
import { exact, fill, find, h, messageOf } from "../dom.js";

const visitKey = "whoasked.sign-in";
const query = new URLSearchParams(location.search);

/** @param {string} title @param {...(string | Node)} content */
function show(title, ...content) {
  fill(find("h1"), title);
  fill(find("[role=status]"), content);
}

/** @param {unknown} error */
function fail(error) {
  const message = messageOf(error);
  show("That did not work", `${message.charAt(0).toUpperCase()}${message.slice(1)}.`);
}

/** @param {string} name @param {object} body @returns {Promise<any>} */
async function step(name, body) {
  const response = await fetch(`../../v1/sign-in/${name}`, { method: "POST", body: JSON.stringify(body) });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.message ?? `the service answered ${response.status}`);
  return answer;
}

async function leave() {
  const { url, ticket } = await step("start", { restore: query.get("restore") ?? "" });
  sessionStorage.setItem(visitKey, JSON.stringify({ ticket, page: location.hash.startsWith("#/") ? location.hash : "" }));
  location.replace(url);
}

async function comeBack() {
  const { ticket, page } = JSON.parse(sessionStorage.getItem(visitKey) ?? "{}");
  sessionStorage.removeItem(visitKey);
  history.replaceState(null, "", location.pathname);
  if (!ticket) throw new Error("this sign-in was not started in this tab");
  const trouble = [query.get("error"), query.get("error_description")].filter(Boolean).join(": ");
  if (query.has("error")) throw new Error(`the provider says ${trouble}`);
  const answer = await step("finish", { ticket, state: query.get("state"), code: query.get("code"), iss: query.get("iss") });
  if (answer.revocation) return offerRestore(answer.revocation, answer.ticket);
  keepCredential(answer.sign_in.token, false);
  location.replace(`../${page}`);
}

/** An agent can open this link too, so signing in alone restores nothing.
 * @param {{agent: string, session: string, by: string}} revoked @param {string} ticket */
function offerRestore({ agent, session, by }, ticket) {
  const restore = () => step("restore", { ticket }).then(() => show("Restored", "The session can go on."), fail);
  show("Restore this session?",
    h("p", "", "Your agent ", exact(agent), " was stopped in session ", exact(session), " by ", exact(by), "."),
    h("p", "", "Restore it only if you asked for what it tried to do."),
    deciding("Restore", "primary", restore));
}

(query.has("state") || query.has("code") || query.has("error") ? comeBack() : leave()).catch(fail);
