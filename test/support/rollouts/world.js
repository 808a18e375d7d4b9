// A hub and its members in memory, with a clock, for tests of a rollout's decision. Objects are replaced and never
// changed, so an old list or record stays as it was.

const DIST = new URL('../../../dist/functions/bundles/rollout/', import.meta.url);

/** The code under test, from the build or from a copy of it with a planted fault. */
export async function loadRollout(folder = DIST) {
  const code = {};
  for (const name of ['decide', 'target', 'report', 'conditions', 'steps', 'record'])
    Object.assign(code, await import(new URL(`${name}.js`, folder).href));
  return code;
}

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
const iso = (time) => new Date(time).toISOString();

/** A template's only content is its version. `bad-*` fails on every member, and `stuck-*` never becomes healthy. */
const templateOf = (version) => ({ manifests: [{ object: { version } }], secrets: [], rules: [] });

export class World {
  now = Date.UTC(2030, 0);
  bundle;
  /** The BundleRollout. */
  rollout;
  /** MemberClusters by name. */
  clusters = new Map();
  /** What is really on each member, by name: `{ revision, digest }`. It outlives a MemberCluster. */
  installed = new Map();
  /** The digests that have a BundleRevision. */
  stored = new Set();
  /** Versions by digest. */
  versions = new Map();
  /** The last decision that was stored, with its status, verdict and steps. */
  last;
  #uids = 0;

  constructor(code, rollout = {}, spec = {}) {
    this.code = code;
    const metadata = { name: 'app', uid: 'bundle', generation: 0, annotations: {} };
    const defaults = { clusterNamespaces: ['fleet'], clusterSelector: { matchLabels: { app: 'yes' } }, dependsOn: [] };
    const policy = { timeout: '10m', onFailure: 'Halt', paused: false, ...rollout };
    this.bundle = { metadata, spec: { ...defaults, ...spec, rollout: policy } };
    this.loseRecord();
  }

  loseRecord() {
    this.rollout = { metadata: { ownerReferences: [{ uid: this.bundle.metadata.uid }] }, spec: { format: 1 } };
  }

  edit(spec) {
    const { metadata } = this.bundle;
    const generation = metadata.generation + 1;
    this.bundle = { ...this.bundle, metadata: { ...metadata, generation }, spec: { ...this.bundle.spec, ...spec } };
  }

  editPolicy(fields) {
    this.edit({ rollout: { ...this.bundle.spec.rollout, ...fields } });
  }

  release(version) {
    const template = templateOf(version);
    const digest = this.code.digestOf(template);
    this.versions.set(digest, version);
    this.stored.add(digest);
    this.edit({ template });
  }

  annotate(key, value) {
    const { metadata } = this.bundle;
    const annotations = { ...metadata.annotations, [`clusterbus.io/${key}`]: value };
    this.bundle = { ...this.bundle, metadata: { ...metadata, annotations } };
  }

  join(name, ring) {
    const uid = `uid-${++this.#uids}`;
    const metadata = { name, namespace: 'fleet', uid, labels: { app: 'yes', ring }, creationTimestamp: iso(this.now) };
    this.clusters.set(name, { metadata, spec: { paused: false }, status: {} });
    this.setReady(name, true);
  }

  #update(name, part, fields) {
    const cluster = this.clusters.get(name);
    this.clusters.set(name, { ...cluster, [part]: { ...cluster[part], ...fields } });
  }

  relabel(name, labels) {
    this.#update(name, 'metadata', { labels: { ...this.clusters.get(name).metadata.labels, ...labels } });
  }

  setPaused(name, paused) {
    this.#update(name, 'spec', { paused });
  }

  setReady(name, ready) {
    const status = ready ? 'True' : 'False';
    if (this.clusters.get(name).status.conditions?.[0].status === status) return;
    this.#update(name, 'status', { conditions: [{ type: 'Ready', status, lastTransitionTime: iso(this.now) }] });
  }

  entry(name, bundle = 'app') {
    return this.clusters.get(name).status.bundles?.find((each) => each.name === bundle);
  }

  /** Writes a member's entry, by default for the revision that it has. */
  report(name, phase, fields = {}) {
    const { name: bundle = 'app' } = fields;
    const before = this.entry(name, bundle);
    const uid = bundle === 'app' ? this.bundle.metadata.uid : bundle;
    const entry = { name: bundle, uid, ...this.installed.get(name), phase, ...fields };
    if (before?.phase === phase && before.revision === entry.revision && before.digest === entry.digest) return;
    const others = this.clusters.get(name).status.bundles?.filter((each) => each !== before) ?? [];
    const times = { since: iso(this.now), joinedAt: before?.joinedAt ?? iso(this.now) };
    this.#update(name, 'status', { bundles: [...others, { ...entry, ...times }] });
  }

  targetOf(name) {
    return this.code.targetOf(this.bundle, this.rollout, this.clusters.get(name), this.installed.get(name));
  }

  /** The member takes its target, and reports nothing yet. */
  deliver(name) {
    const { revision, digest } = this.targetOf(name) ?? {};
    if (revision) this.installed.set(name, { revision, digest });
  }

  versionOn(name) {
    return this.versions.get(this.installed.get(name)?.digest);
  }

  /** The phase that the member's version comes to. */
  fateOf(name) {
    return { good: 'Healthy', bad: 'Failed', stuck: 'Progressing' }[this.versionOn(name).split('-')[0]];
  }

  /** The first half of a run: it reads the hub, and decides. */
  think(clusters = [...this.clusters.values()]) {
    const { bundle, rollout, now, code } = this;
    const stored = new Set(this.stored);
    const templateLoads = stored.has(code.digestOf(bundle.spec.template));
    const decision = code.decide({ bundle, record: rollout.spec, clusters, stored, templateLoads, now });
    const facts = { bundle, ...decision, report: code.reportOf(bundle, decision.record, decision.census) };
    const steps = code.stepsBetween(bundle, rollout.spec, decision.record, decision.census);
    return { ...facts, read: rollout, clusters, now, steps, verdict: decision.record.current && code.verdictOf(facts) };
  }

  /** The second half: a compare-and-swap. Returns whether the record has changed. */
  store(run) {
    if (run.read !== this.rollout) return false;
    this.last = run;
    this.bundle = { ...this.bundle, status: run.report };
    if (run.record === this.rollout.spec) return false;
    this.rollout = { ...this.rollout, spec: JSON.parse(JSON.stringify(run.record)) };
    return true;
  }

  /** A whole run. Returns the status. */
  decide() {
    this.store(this.think());
    return this.last.report;
  }
}

export const isOnline = ({ spec, status }) => !spec.paused && status.conditions[0].status === 'True';
