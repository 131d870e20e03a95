// These say which controls to show. The service decides what a request may do.
const roles = ["viewer", "approver", "responder", "admin"];

/** @param {Identity} me @param {Role} role */
export const may = (me, role) => roles.indexOf(me.role) >= roles.indexOf(role);

/** @param {Identity} me */
export const seesAllAgents = (me) => !me.agents?.length;

/** A responder may end what holds for one session, and what a rule revoked for one agent.
 * @param {Identity} me @param {Revocation} r */
export const mayRestore = (me, r) => may(me, "admin") || may(me, "responder") && Boolean(r.session || r.agent && r.by.startsWith("rule:"));
