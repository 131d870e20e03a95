import { get } from "./api.js";
import { fill, find, h, said } from "./dom.js";
import { repeat } from "./lists.js";
import { link, when } from "./parts.js";

/** @param {Revocation} r */
const notice = (r) => h("p", "", h("strong", "", "The kill switch is on. "), "Every call is denied, approved ones too, until ",
  r.expires ? when(r.expires) : "it is restored",
  ". ", said(r.by), " turned it on", r.reason ? [": ", said(r.reason), ". "] : ". ", link("revocations", { id: r.id }, "Show it"));

let drawn = "";

/** Keeps the banner above every page true. While the service cannot be asked, it stays as it was. @param {AbortSignal} signal */
export async function watchKillSwitch(signal) {
  const refresh = () => get("revocations", { all: "true" }).then((/** @type {Listed<Revocation>} */ { items }) => {
    if (!signal.aborted && drawn !== (drawn = JSON.stringify(items))) fill(find("#kill-switch"), items.map(notice));
  }, () => {});
  repeat(signal, 2000, refresh);
  await refresh();
}

export function hideKillSwitch() {
  drawn = "";
  fill(find("#kill-switch"));
}
