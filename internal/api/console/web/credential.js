// The tab's credential. A tab reads the device's remembered one only when it first opens,
// so that nothing done in another tab can change who acts in this one.
const key = "whoasked.token";

if (sessionStorage.getItem(key) === null) sessionStorage.setItem(key, localStorage.getItem(key) ?? "");

/** Is empty while nobody is signed in. */
export const credential = () => sessionStorage.getItem(key) ?? "";

/** @param {string} token @param {boolean} forNewTabs */
export function keepCredential(token, forNewTabs) {
  sessionStorage.setItem(key, token);
  if (forNewTabs) localStorage.setItem(key, token);
}

/** Leaves another person's remembered credential alone. The service ends a sign-in through the provider, and leaves a token as it is. */
export function forgetCredential() {
  fetch("../v1/sign-in", { method: "DELETE", headers: { Authorization: `Bearer ${credential()}` }, keepalive: true }).catch(() => {});
  if (localStorage.getItem(key) === credential()) localStorage.removeItem(key);
  sessionStorage.setItem(key, "");
}

// Whoever stayed signed in and then signs out has left all their tabs.
addEventListener("storage", ({ key: changed, oldValue, newValue }) => {
  if (changed === key && newValue === null && oldValue === credential()) dispatchEvent(new CustomEvent("signedout", { detail: "You signed out in another tab." }));
});
