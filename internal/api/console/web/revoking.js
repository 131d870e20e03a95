// The questions that come before a revocation is made or ended.
import { call } from "./api.js";
import { callLine } from "./calls.js";
import { ask } from "./deciding.js";
import { announce, button, choice, exact, field, h, said } from "./dom.js";
import { badge, count, dated, scope, sessionLink, when } from "./parts.js";
import { may, mayRestore } from "./roles.js";

/** @import { Child } from "./dom.js" */

const spans = [["", "until restored"], ["15m", "15 minutes"], ["1h", "an hour"], ["24h", "a day"], ["7d", "a week"]];

/** @param {Preview} p */
function impact(p) {
  if (p.calls === 0) return h("p", "caution", "It matches no call since ", when(p.since), ", so it may stop nothing. Check its spelling.");
  return h("div", "stack tight",
    h("p", "", "Since ", when(p.since), ` it would have hit ${count(p.calls, "call")} in ${count(p.sessions, "session")}.`,
      p.more && " Older calls were not read."),
    p.ran > 0 ? h("p", "caution", `${p.ran.toLocaleString("en")} of them were allowed or approved, so it may stop honest work.`) : h("p",
      "", "None of them was allowed or approved."),
    h("ul", "plain hits", p.examples.map((hit) =>
      h("li", "", badge(hit.fate), " ", callLine(hit), h("p", "muted", sessionLink(hit, hit.action), " · ", dated(hit))))));
}

/** @param {Revocation} r @returns {Promise<Revocation>} */
const end = (r) => call("DELETE", `revocations/${encodeURIComponent(r.id)}`);

/** @param {Visit} visit @param {{title: string, verb: string, what: Scope, notes?: Child, reason?: string}} question */
async function askToRevoke({ me, reload }, { title, verb, what, notes, reason = "" }) {
  /** @type {Revocation | undefined} */
  const done = await ask(me, {
    title, verb, tone: "danger solid", act: (terms) => call("POST", "revocations", { body: { ...what, ...terms } }),
    undo: async (/** @type {Revocation} */ r) => r.already || end(r),
    body: [h("p", "subject", "This denies ", !what.all && "every call with ", scope(what)), h("div", "stack tight", notes),
      h("div", "fields", field("Reason", { name: "reason", value: reason }), choice("For", "ttl", spans))],
  });
  if (!done) return;
  if (done.already) announce("The kill switch was on already. It stays on until the later of the two ends.");
  else announce("Revoked. No worker allows these calls now.");
  reload();
}

/** @param {Visit} visit */
export const stopEverything = (visit) =>
  askToRevoke(visit, { title: "Turn on the kill switch?", verb: "Stop every agent", what: { all: true } });

/** A revocation needs no store, so it can be made without its preview. @param {Visit} visit @param {Scope} what */
export async function revoke(visit, what) {
  const notes = await call("POST", "revocation-drafts", { body: what, signal: AbortSignal.timeout(8000) }).then(impact, (error) => {
    if (error.status < 500) throw error;
    return h("p", "caution", "The log cannot be read now, so what this would have hit is unknown.");
  });
  if (!visit.signal.aborted) await askToRevoke(visit, { title: "Revoke this?", verb: "Revoke", what, notes });
}

/** @param {Visit} visit @param {Revocation} r */
export function restoreButton({ me, reload }, r) {
  return mayRestore(me, r) && button("Restore…", "", async () => {
    const done = await ask(me, {
      title: "End this revocation?", verb: "Restore", act: () => end(r),
      body: [h("p", "subject", scope(r)),
        h("p", "muted", "Revoked by ", said(r.by), " at ", when(r.created), r.reason && ": ", said(r.reason))],
    });
    if (!done) return;
    if (done.still) announce(`It has ended, but those calls are still denied by ${count(done.still.length, "other revocation")}.`, "bad");
    else announce("Restored.");
    reload();
  });
}

/** @param {Visit} visit @param {Preview} site @param {string} reason */
function siteButton(visit, site, reason) {
  const notes = [h("p", "caution", "Do this only if the whole site is the attacker's, and not a service that others use too."),
    site.calls > 0 && impact(site)];
  return button("Block its whole site instead…", "quiet", () =>
    askToRevoke(visit, { title: "Block the whole site for every agent?", verb: "Block", what: site.scope, notes, reason }));
}

/** @param {Visit} visit @param {Offer[]} offers @param {string} reason */
export function offerList(visit, offers, reason) {
  const row = (/** @type {Offer} */ offer) => {
    const summary = offer.calls > 0
      ? `A block would have hit ${count(offer.calls, "call")}, ${offer.ran} of them allowed or approved.`
      : "No checked call has had this target lately.";
    const notes = [offer.shared && h("p", "", "The rest of ", exact(offer.shared), " stays open, since other calls use it."),
      offer.calls > 0 ? impact(offer) : h("p", "", summary)];
    const block = () => askToRevoke(visit, { title: "Block this for every agent?", verb: "Block", what: offer.scope, notes, reason });
    const open = !offer.revocation && may(visit.me, "admin");
    return h("li", "offer",
      h("div", "", exact(offer.scope.target), h("p", "muted", summary), open && offer.site && siteButton(visit, offer.site, reason)),
      offer.revocation ? badge("blocked everywhere", "bad") : open && button("Block…", "danger", block));
  };
  return offers.length > 0 && h("div", "stack tight", h("h3", "", "Supplied from outside"), h("ul", "plain", offers.map(row)));
}
