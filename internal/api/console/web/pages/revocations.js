import { call, get } from "../api.js";
import { announce, button, choice, field, form, h, said } from "../dom.js";
import { empty, heading, link, paged, scope, table, when } from "../parts.js";

const effects = [["", "any"], ...["sensitive", "send", "pay", "delete", "grant", "exec", "write", "fetch", "read"].map((effect) => [effect])];
const spans = [["", "until restored"], ["15m", "15 minutes"], ["1h", "an hour"], ["24h", "a day"], ["7d", "a week"]];

/** @param {Visit} visit */
function revokeForm({ reload }) {
  const revoke = async (/** @type {object} */ body) => {
    await call("POST", "revocations", { body });
    announce("Revoked. No worker allows these calls now.");
    reload();
  };
  const submit = (/** @type {Record<string, string>} */ values) => {
    if (Object.keys(values).every((key) => key === "ttl" || key === "reason")) throw new Error("Name an agent, session, tool, effect or target.");
    return revoke(values);
  };
  const stopAll = () => confirm("Deny every call of every agent until this is restored?") && revoke({ all: true, reason: "stopped from the console" });
  return form("card revoke", submit,
    h("h2", "", "Revoke"), h("p", "muted", "Each field that you fill in narrows what is stopped."),
    h("div", "fields", field("Agent", { name: "agent" }), field("Session", { name: "session" }), field("Tool", { name: "tool" }),
      choice("Effect", "effect", effects), field("Target", { name: "target" })),
    h("div", "fields", field("Reason", { name: "reason" }), choice("For", "ttl", spans),
      h("button", "primary", "Revoke"), button("Stop everything", "danger", stopAll)));
}

/** @param {Visit} visit */
export async function revocations(visit) {
  const admin = visit.me.role === "admin";
  const restore = async (/** @type {Revocation} */ { id }) => {
    await call("DELETE", `revocations/${encodeURIComponent(id)}`);
    announce("Restored.");
    visit.reload();
  };
  const row = (/** @type {Revocation} */ r) => [
    [scope(r), r.session && h("p", "", link("session", { agent: r.agent, session: r.session }, "Open the session"))],
    [said(r.by), h("p", "muted", said(r.reason))], when(r.created), r.expires ? when(r.expires) : "when restored",
    ...(admin ? [button("Restore", "", () => restore(r))] : []),
  ];
  const list = await paged((cursor) => get("revocations", { order: "newest", cursor }),
    (items) => (items.length > 0 ? table(["Stops", "By", "Since", "Ends", ...(admin ? ["Undo"] : [])], items.map(row)) : empty("Nothing is revoked.")));
  return h("div", "", heading("Revocations", "Calls that are denied, whoever asks for them."), admin && revokeForm(visit), h("h2", "", "In force"), list);
}
