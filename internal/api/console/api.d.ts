// What the console reads of the API's answers. Every string in them may be hostile.

type Role = "agent" | "viewer" | "approver" | "admin";
type Listed<T> = { items: T[]; next?: string };
type Target = { kind: string; value: string; from?: string };
type AskedBy = { kind: string; event?: string; origin?: string; excerpt?: string };
type Finding = { id: string; rule: string; severity: string; summary: string };
type Scope = { all?: boolean; agent?: string; session?: string; tool?: string; effect?: string; target?: string };
type Revocation = Scope & { id: string; reason?: string; by: string; created: string; expires?: string };
type Closure = { false_alarm: boolean; note?: string; restored?: Revocation[]; exception?: string };

interface Identity {
  name: string;
  role: Role;
}

interface Approval {
  id: string;
  agent: string;
  session: string;
  user?: string;
  request: string;
  tool: string;
  args?: unknown;
  effects: string[];
  targets: Target[];
  asked_by: AskedBy;
  reason: string;
  findings: Finding[];
  expires: string;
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
}

interface StoredFinding extends Finding {
  agent: string;
  session: string;
  tool?: string;
  received: string;
  verdict?: string;
  mode?: string;
  asked_by?: AskedBy;
}

interface Verdict {
  tool: string;
  verdict: string;
  would_be?: string;
  mode: string;
  asked_by: AskedBy;
  reason: string;
  findings: Finding[];
}

interface Entry {
  type: string;
  agent: string;
  session: string;
  received: string;
  id?: string;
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
  cause?: { digest?: string };
  verdict?: Verdict;
  findings?: Finding[];
  revocation?: Revocation;
  refusal?: { message: string };
  closure?: Closure;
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
  fix?: { advice: string; setting?: string; grant?: unknown };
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
  query: URLSearchParams;
  me: Identity;
  signal: AbortSignal;
  reload(): void;
}

interface JSON {
  rawJSON?(text: string): object;
  isRawJSON?(value: unknown): boolean;
}
