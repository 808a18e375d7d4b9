// What the page's server answers. The page in ui/ imports these types, so this file imports nothing.

/** How much attention something deserves. `unknown` is for what there is no evidence of. */
export type Tone = 'bad' | 'unknown' | 'waiting' | 'plain' | 'good';

/** A state in the words that the commands use, such as `failing` or `synced`. */
export interface State {
  state: string;
  tone: Tone;
}

export interface StateCount extends State {
  count: number;
}

export interface Dated {
  /** How many milliseconds ago the hub and the bus last confirmed this. The browser's clock may differ from ours. */
  age: number;
  /** It could not be brought up to date. */
  stale: boolean;
}

export interface MemberRow extends State {
  /** NAMESPACE/NAME */
  name: string;
  /** Each as `key=value`. */
  labels: string[];
  /** One for each of the list's `columns`. */
  cells: string[];
  message: string;
}

/** One page of the members that match a search, with the worst first. */
export interface MemberList {
  /** How many members there are without the search. */
  total: number;
  /** How the search was understood, or why it was not. */
  search?: { valid: boolean; text: string };
  /** Of the members that match the search, whichever state is chosen. */
  states: StateCount[];
  columns: string[];
  rows: MemberRow[];
  /** `from` and `to` count the rows from 1, out of `of`. */
  page: { number: number; last: number; from: number; to: number; of: number };
}

export type DeliveryKind = 'Propagation' | 'FleetBundle';

/** What sends objects to members. */
export interface Sender {
  kind: DeliveryKind | 'Function';
  name: string;
}

export interface Hold {
  /** Unset if the members do not say whose deletions they are. */
  owner?: Sender;
  members: number;
  /** What one of those members says. */
  example: { member: string; message: string };
  command: string;
}

/** A Propagation or a FleetBundle, as a list shows it. */
export interface DeliveryRow extends State {
  name: string;
  message: string;
  /** Such as `revision 3`. */
  note?: string;
  members: StateCount[];
}

/** What each view shows at its top. */
export interface Overview extends Dated {
  hub: string;
  problems: string[];
  holds: Hold[];
  /** The command that lists all holds. */
  releaseCommand: string;
  clusters: StateCount[];
  propagations: DeliveryRow[];
  bundles: DeliveryRow[];
}

export interface FunctionCard {
  name: string;
  replicas: number;
  queued: number;
  failing: number;
  obstacle?: string;
  causes: { object: string; target?: string; others: number; message: string }[];
  /** The last `seconds`, oldest first. `null` where nothing was measured. */
  plots: {
    seconds: number;
    backlog: (number | null)[];
    latency: (number | null)[];
    runs: number;
    p50?: number;
    p95?: number;
  };
}

export interface FeedItem {
  time: string;
  /** The object that it is about, as `explain` takes it. */
  target: string;
  label: string;
  text: string;
  tone: Tone;
}

export interface ClustersAnswer extends Dated {
  members: MemberList;
  functions: FunctionCard[];
  feed: FeedItem[];
}

/** Objects that can be followed. */
export interface ObjectLinks {
  /** The first of them. `target` has the form that `explain` takes. */
  first: { text: string; target: string }[];
  total: number;
  /** Why they cannot be listed. */
  problem?: string;
}

export interface DeliveryAnswer extends Dated {
  summary: DeliveryRow;
  /** What it selects, and how it treats that. */
  settings: { name: string; values: string[] }[];
  objects: ObjectLinks;
  members: MemberList;
}

export interface Wave extends State {
  name: string;
  /** Its selector, limits, soak and approval. */
  rules: string[];
  members: StateCount[];
}

export interface Revision extends State {
  revision: number;
  digest: string;
  startedAt: string;
  took?: string;
  isStable: boolean;
  note: string;
}

export interface BundleAnswer extends DeliveryAnswer {
  /** The command that lets the rollout go on, if it needs a person. */
  command?: string;
  /** The revision that the waves count members at. */
  wavesTitle: string;
  waves: Wave[];
  /** Newest first. */
  history: Revision[];
}

export interface NamespacesAnswer extends Dated {
  namespaces: ObjectLinks;
}

export interface ObjectAnswer extends Dated {
  title: string;
  /** The object on the hub, if it has a timeline there. */
  timeline?: string;
  senders: Sender[];
  /** What holds for all members, such as why nothing sends it. */
  notes: string[];
  members: MemberList;
}

export interface StoryLine {
  label: string;
  text: string;
  tone: Tone;
  details: string[];
}

/** What `explain` prints for one object. */
export interface Story extends Dated {
  title: string;
  summary: string;
  labels: string[];
  /** The view that says more about it. */
  view?: { kind: DeliveryKind | 'Object'; name: string };
  sections: { title: string; lines: StoryLine[] }[];
  timeline: (StoryLine & { time: string })[];
}
