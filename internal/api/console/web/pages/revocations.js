import { button, choice, field, form, h, said } from "../dom.js";
import { filterForm, listing, rarely, table, typed } from "../lists.js";
import { count, heading, link, scope, when } from "../parts.js";
import { restoreButton, revoke, stopEverything } from "../revoking.js";
import { may } from "../roles.js";

const effects = [["", "any"],
  ...["sensitive", "send", "pay", "delete", "grant", "exec", "write", "fetch", "read"].map((effect) => [effect])];
const filters = [...typed("Agent", "Session", "Tool", "Target"), ...rarely({ name: "id", label: "Id" })];

/** @param {Visit} visit */
function revokeForm(visit) {
  const submit = (/** @type {Scope} */ what) => {
    if (Object.keys(what).length === 0) throw new Error("Name an agent, session, tool, effect or target.");
    return revoke(visit, what);
  };
  return h("details", "card revoke", h("summary", "", "Revoke something"), form("", submit,
    h("p", "muted", "Each field that you fill in narrows what is stopped. You will see what it would have hit first."),
    h("div", "fields", field("Agent", { name: "agent" }), field("Session", { name: "session" }), field("Tool", { name: "tool" }),
      choice("Effect", "effect", effects), field("Target", { name: "target" }), h("button", "primary", "Review…"))));
}

/** @param {Visit} visit */
export async function revocations(visit) {
  const [admin, covering] = [may(visit.me, "admin"), visit.query.get("covering")];
  const row = (/** @type {Revocation} */ r) => [
    [scope(r), r.session && h("p", "", link("session", { agent: r.agent, session: r.session }, "Open the session"))],
    [said(r.by), h("p", "muted", said(r.reason))], when(r.created), r.expires ? when(r.expires) : "when restored", restoreButton(visit, r),
  ];
  return h("div", "",
    h("div", "top", heading("Revocations", "Calls that are denied, whoever asks for them."),
      admin && button("Stop everything…", "danger", () => stopEverything(visit))),
    admin && revokeForm(visit), filterForm(visit, filters),
    await listing(visit, {
      path: "revocations", filters, params: { covering }, every: 2000, none: "Nothing is revoked.",
      summary: ({ total = 0 }) => `${count(total, "revocation")} in force${covering ? " for this session" : ""}, newest first`,
      draw: (/** @type {Revocation[]} */ items) =>
        table([["Stops"], ["By", "24%", true], ["Since", "130px", true], ["Ends", "130px", true], ["", "130px"]], items.map(row)),
    }));
}
