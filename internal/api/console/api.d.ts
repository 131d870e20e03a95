// The console's names for the API's answers. Every string in them may be hostile.
// `npm run check` generates the shapes from ../openapi.yaml.

type Schemas = import("./openapi.js").components["schemas"];

type Agent = Schemas["Agent"];
type Approval = Schemas["Approval"];
type AskedBy = Schemas["AskedBy"];
type Counts = Schemas["Counts"];
// Only a record about the service itself has no agent and no session.
type Entry = Schemas["Record"] & { agent: string; session: string };
type Exception = Schemas["Exception"];
type ExceptionPreview = Schemas["ExceptionPreview"];
type Finding = Schemas["Finding"];
type Identity = Schemas["Token"];
type Incident = Schemas["Incident"];
type JobChange = Schemas["JobChange"];
type Listed<T> = Partial<Omit<Schemas["ApprovalPage"], "items">> & { items: T[] };
type MappedAgent = Schemas["ThreatAgent"];
type Offer = Schemas["RevocationPreview"];
type Preview = Schemas["RevocationPreview"];
type Review = Schemas["Review"];
type Revocation = Schemas["Revocation"];
type Role = Identity["role"];
type Scope = Schemas["Scope"];
type StoredFinding = Schemas["ListedFinding"];
type Target = Schemas["Target"];
type ThreatMap = Schemas["ThreatMap"];
type ThreatPath = Schemas["ThreatPath"];
type Turn = NonNullable<Approval["earlier"]>[number];
type Verdict = Schemas["Verdict"];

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
