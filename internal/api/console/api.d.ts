// What the console reads of the API's answers. Every string in them may be hostile.

type Role = "agent" | "viewer" | "approver" | "responder" | "admin";
type Listed<T> = { items: T[]; next?: string; total?: number };
type Review = { model: string; answer?: string; reason?: string; error?: string; reserved?: string };
type Target = { kind: string; value: string; from?: string };
type AskedBy = { kind: string; event?: string; origin?: string; excerpt?: string };
type Finding = { id: string; rule: string; severity: string; summary: string };
type Scope = { all?: boolean; agent?: string; session?: string; tool?: string; effect?: string; target?: string };
type Revocation = Scope & { id: string; reason?: string; by: string; created: string; expires?: string; already?: boolean; still?: string[] };
type Counts = { groups: Array<{ key: Record<string, string>; count: number }>; more: boolean };
type Closure = { false_alarm: boolean; note?: string; restored?: Revocation[]; exception?: string };
type Standing = { is: string; says: string };
type Backtest = { calls: number; looser: number; stricter: number; dangerous: number; undetermined: number };
type Change = { agent: string; session: string; action: string; tool: string; before: string; after: string; incident?: string };
type Turn = { role: string; text: string };
type Hit = { agent: string; session: string; action: string; tool: string; targets: Target[]; fate: string; received: string; time?: string };
type Preview = { scope: Scope; since: string; calls: number; ran: number; sessions: number; more?: boolean; examples: Hit[] };
type Offer = Preview & { seen: string; shared?: string; site?: Preview; revocation?: string };

interface Identity {
  name: string;
  agents?: string[];
  role: Role;
}

interface Approval {
  id: string;
  agent: string;
  session: string;
  user?: string;
  action: string;
  request: string;
  earlier?: Turn[];
  job?: Standing;
  tool: string;
  args?: unknown;
  effects: string[];
  targets: Target[];
  asked_by: AskedBy;
  reason: string;
  findings: Finding[];
  created: string;
  expires: string;
  fate?: string;
  outcome?: string;
  by?: string;
  status?: string;
  usable?: boolean;
  review?: Review;
  incident?: string;
  parent?: { agent: string; session: string };
  revoked?: string;
}

interface Exception {
  id: string;
  agent: string;
  rule?: string;
  rows?: string[];
  tool?: string;
  target?: string;
  targets?: string[];
  also?: string[];
  when?: string;
  expires: string;
  ends?: string;
  reason: string;
  file?: string;
  by?: string;
  created?: string;
  flaw?: string;
  uses?: number;
  last_used?: string;
}

interface ExceptionPreview {
  exceptions: Exception[];
  lets_through: string;
  backtest: Backtest;
  changed?: Change[];
}

interface JobChange {
  agent: string;
  first: boolean;
  tools: string[];
  yaml: string;
  tasks: number;
  interrupted_before: number;
  interrupted_after: number;
  backtest: Backtest;
  changed: Change[];
}

interface Agent {
  name: string;
  owner?: string;
  kind?: string;
  version?: string;
  profile: string;
  last_seen: string | null;
  hooks?: string;
  expires?: string;
  state: string;
}

interface Incident {
  id: string;
  agent: string;
  session: string;
  opened: string;
  severity: string;
  rule: string;
  tool?: string;
  target?: string;
  rules?: string[];
  calls?: string[];
  call?: string;
  worst?: Hit;
  version?: string;
  fate?: string;
  closed?: { at: string; by: string; false_alarm: boolean; note?: string };
}

interface StoredFinding extends Finding {
  agent: string;
  session: string;
  tool?: string;
  received: string;
  time?: string;
  action: string;
  fate?: string;
  origin?: string;
  targets?: Target[];
  asked_by?: AskedBy;
}

interface Verdict {
  tool: string;
  verdict: string;
  would_be?: string;
  approval?: string;
  asked_by: AskedBy;
  reason: string;
  findings: Finding[];
}

interface Entry {
  type: string;
  agent: string;
  session: string;
  received: string;
  time?: string;
  evidence?: { request?: string; job?: Standing };
  id?: string;
  action?: string;
  fate?: string;
  user?: string;
  text?: string;
  role?: string;
  origin?: string;
  size?: number;
  digest?: string;
  tool?: string;
  args?: unknown;
  steps?: unknown;
  grants?: unknown;
  outcome?: string;
  result?: string;
  by?: string;
  targets?: Target[];
  via?: { tool?: string; controller?: string };
  cause?: { digest?: string; passage?: string };
  verdict?: Verdict;
  findings?: Finding[];
  revocation?: Revocation;
  refusal?: { message: string };
  closure?: Closure;
  review?: Review;
  detail?: Record<string, string>;
}

interface ThreatPath {
  rank: number;
  agent: string;
  controller: string;
  entry: string;
  tool: string;
  effect: string;
  targets: string[];
  guard: string;
  open: boolean;
  approvers: string[];
  followed: number;
  directed: number;
  unstopped: number;
  fix?: { advice: string; setting?: string; backtest?: { calls: number; interrupted: number; stricter: number; undetermined: number } };
}

interface MappedAgent {
  name: string;
  profile: string;
  approvers: string[];
  entries: Array<{ controller: string; tool: string; trusted: boolean; private: boolean }>;
  tools: Array<{ name: string; effect: string; calls: number; held: number; denied: number }>;
}

interface ThreatMap {
  agents: MappedAgent[];
  paths: ThreatPath[];
  omitted: number;
}

/** What a page is given. The signal fires when the person leaves it. */
interface Visit {
  page: string;
  query: URLSearchParams;
  me: Identity;
  signal: AbortSignal;
  reload(): void;
}

interface JSON {
  rawJSON?(text: string): object;
  isRawJSON?(value: unknown): boolean;
}
