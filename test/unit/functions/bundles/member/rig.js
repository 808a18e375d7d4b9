// The run for one member, between a hub and a member that are both in memory, on a clock of its own.
import { isDeepStrictEqual } from 'node:util';
import { runFor } from '../../../../../dist/functions/bundles/member/run.js';
import { digestOf } from '../../../../../dist/functions/bundles/render/index.js';
import { identityOf } from '../../../../../dist/functions/bundles/render/kinds.js';
import { revisionName } from '../../../../../dist/functions/bundles/rollout/index.js';
import { FleetBundle } from '../../../../../dist/src/api/fleet-bundle.js';

export const RELEASE = 'clusterbus.io/release-bundle-deletions';
export const DELETE = { onRemoval: 'Delete' };

export const map = (name, namespace = 'shop', data = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace },
  data,
});
export const maps = (...names) => names.map((name) => map(name));
export const space = (name, labels) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
export const claim = (name) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name, namespace: 'shop' },
});
export const gizmo = (name) => ({ apiVersion: 'example.com/v1', kind: 'Gizmo', metadata: { name, namespace: 'shop' } });
export const crd = (kind, version = 'v1') => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.example.com` },
  spec: { group: 'example.com', scope: 'Namespaced', names: { kind }, versions: [{ name: version }] },
});

const isMarker = ({ metadata }) => metadata.namespace === 'clusterbus-system';
const plain = (value) => JSON.parse(JSON.stringify(value));

const { now: realNow } = Date;
afterEach(() => {
  Date.now = realNow;
});

export class Rig {
  now = Date.parse('2030-01-01T00:00:00Z');
  cluster = {
    metadata: { name: 'edge', namespace: 'fleet', uid: 'edge', labels: {}, creationTimestamp: '2029-01-01T00:00:00Z' },
    spec: {},
    status: { conditions: [{ type: 'Ready', status: 'True' }] },
  };
  /** By kind, and then by name. */
  hub = { FleetBundle: new Map(), BundleRollout: new Map(), BundleRevision: new Map(), BundleContent: new Map() };
  /** What lists show unless they are `fresh`. */
  lagging;
  /** The member's objects, by `identityOf`: `{ object, note, id, origin, … }`. */
  objects = new Map();
  /** Fields of the inventory report, or `undefined` while there is none. */
  report = { deletions: 0 };
  /** By an object's name: `{ progressing }` or `{ failed }` with the reason, `{ refused: code }`, or `{ slow }`. */
  faults = new Map();
  /** The names of what was deleted, other than markers, in order. */
  deleted = [];
  /** Each status that was written. */
  writes = [];
  sends = [];
  /** The milliseconds that pass during a send. */
  sendTime = 0;
  events = [];
  memory;
  #serial = 0;

  constructor() {
    Date.now = () => this.now;
  }

  /** Creates or edits a bundle. Unless `admit` is false, its template passes all waves at once. */
  apply(name, objects, { rules, secrets, manifests = [], admit = true, ...spec } = {}) {
    const template = { manifests: [...objects.map((object) => ({ object })), ...manifests], rules, secrets };
    const parsed = FleetBundle.spec.parse({ clusterNamespaces: ['fleet'], template, ...spec });
    const created = { name, uid: `${name}-${++this.#serial}`, creationTimestamp: new Date(this.now).toISOString() };
    const finalizers = spec.onRemoval === 'Delete' ? ['clusterbus.io/bundles-rollout'] : undefined;
    const metadata = { ...(this.bundle(name)?.metadata ?? created), finalizers };
    this.hub.FleetBundle.set(name, { metadata, spec: parsed });
    if (admit) this.admit(name);
    return this;
  }

  admit(name) {
    const { metadata, spec } = this.bundle(name);
    const digest = digestOf(spec.template).slice(0, 16);
    const { current: last, history = [] } = this.hub.BundleRollout.get(name)?.spec ?? {};
    if (last?.digest === digest) return this;
    const current = { revision: (last?.revision ?? 0) + 1, digest };
    const stored = revisionName(name, digest);
    this.hub.BundleRevision.set(stored, { metadata: { name: stored }, spec: { template: spec.template } });
    const record = { current, stable: current, history: [...history, current] };
    this.hub.BundleRollout.set(name, { metadata: { name, ownerReferences: [{ uid: metadata.uid }] }, spec: record });
    return this;
  }

  /** Fails the newest revision, and makes the one before it the stable one. */
  rollBack(name) {
    const { metadata, spec } = this.hub.BundleRollout.get(name);
    const history = spec.history.with(-1, { ...spec.current, outcome: 'RolledBack' });
    const record = { ...spec, stable: history.at(-2), history, failure: { rollback: true } };
    this.hub.BundleRollout.set(name, { metadata, spec: record });
    return this;
  }

  /** As the API server does: a bundle with a finalizer stays, unless `force` is set. */
  delete(name, { force = false } = {}) {
    const { metadata, spec } = this.bundle(name);
    const deletionTimestamp = new Date(this.now).toISOString();
    if (metadata.finalizers && !force)
      this.hub.FleetBundle.set(name, { metadata: { ...metadata, deletionTimestamp }, spec });
    else for (const kind of ['FleetBundle', 'BundleRollout']) this.hub[kind].delete(name);
    return this;
  }

  bundle = (name) => this.hub.FleetBundle.get(name);
  entry = (name) => this.cluster.status.bundles?.find((each) => each.name === name);
  condition = (type = 'BundlesReady') => this.cluster.status.conditions.find((each) => each.type === type);
  find = (object) => this.objects.get(identityOf(object));
  snapshot = () => Object.fromEntries(Object.entries(this.hub).map(([kind, all]) => [kind, new Map(all)]));
  #named = (test) =>
    [...this.objects.values()]
      .filter(({ object }) => test(object))
      .map(({ object }) => object.metadata.name)
      .sort();
  names = (kind = 'ConfigMap') => this.#named((object) => object.kind === kind && !isMarker(object));
  markers = () => this.#named(isMarker);

  /** Puts the tokens of these bundles' holds on the MemberCluster, and settles. */
  release(...names) {
    const tokens = names.map((name) => /deletions=(\w+)"/.exec(this.entry(name).heldMessage)[1]);
    this.cluster.metadata.annotations = { [RELEASE]: tokens.join() };
    return this.settle();
  }

  inventory() {
    const objects = [...this.objects.values()].map(({ object: { apiVersion, kind, metadata }, ...item }) => {
      return { apiVersion, kind, metadata, inherited: false, ...item };
    });
    return this.report && plain({ ...this.report, objects });
  }

  /** Lets `millis` pass, with a run at once, after each change to the member, and whenever a run has asked for one. */
  async settle(millis = 15_000) {
    const end = this.now + millis;
    for (let runs = 0; ; runs++) {
      if (runs > 200) throw new Error('the runs do not come to rest');
      const before = JSON.stringify([this.inventory(), this.cluster.metadata]);
      const wait = await this.run();
      const next = this.now + (JSON.stringify([this.inventory(), this.cluster.metadata]) === before ? wait : 10);
      this.now = Math.min(next, end);
      if (next > end) return this;
    }
  }

  /** One run. Gives the time until it wants the next. */
  async run(inventory = this.inventory()) {
    let [wait, status] = [Infinity, plain(this.cluster.status)];
    const outcome = await runFor(plain(this.cluster), {
      memory: this.memory,
      remember: (value) => (this.memory = plain(value)),
      runAgainIn: (millis) => (wait = Math.min(wait, parseInt(millis, 10))),
      list: async ({ kind }, { fresh }) => [...((!fresh && this.lagging) || this.hub)[kind].values()],
      get: async ({ kind }, name) => (kind === 'MemberCluster' ? plain(this.cluster) : this.hub[kind].get(name)),
      inventory: async () => inventory,
      send: async (_, objects, options) => this.#send(objects, options),
      event: async (_, reason) => this.events.push(reason),
      patch: async (_, { metadata: { annotations } }) => {
        this.cluster.metadata.annotations = annotations[RELEASE] === null ? undefined : annotations;
      },
      status({ bundles, conditions }) {
        status = plain({ bundles, conditions: [status.conditions[0], ...conditions] });
      },
    });
    if (!isDeepStrictEqual(status, this.cluster.status)) this.writes.push((this.cluster.status = status));
    return Math.min(wait, outcome?.after ?? Infinity);
  }

  #send(objects, options) {
    const { adopt, note, stage, groups, remove } = options;
    this.sends.push({ objects, ...options });
    this.now += this.sendTime;
    const delivery = { pending: 0, skipped: 0, failed: 0, failures: [], groups: new Map(), leftAlone: new Map() };
    const removing = new Set(remove?.objects.map(identityOf));
    for (const object of objects.filter((each) => !removing.has(identityOf(each)))) {
      const { progressing, failed, refused, slow } = this.faults.get(object.metadata.name) ?? {};
      const known = this.find(object);
      const origin = known?.origin === 'theirs' && adopt(object) ? 'adopted' : (known?.origin ?? 'created');
      if (!refused && !slow) {
        const entry = { id: `id-${++this.#serial}`, ...known, note: note(object), origin, inherited: false };
        this.objects.set(identityOf(object), { ...entry, object });
      }
      const problem = { kind: object.kind, ...object.metadata };
      for (const name of groups(object)) {
        if (origin === 'theirs' && object.kind !== 'Namespace') delivery.leftAlone.set(name, [problem]);
        if (!(progressing ?? failed ?? refused ?? slow)) continue;
        const group = delivery.groups.get(name) ?? { pending: 0, failed: 0, failures: [] };
        delivery.groups.set(name, group);
        if (slow) [group.pending, delivery.pending, delivery.late] = [1, 1, true];
        else if (refused) Object.assign(group, { failed: 1, failures: [{ ...problem, code: refused, message: 'no' }] });
        else
          group.health = {
            progressing: +!failed,
            failed: +!!failed,
            problems: [{ ...problem, message: progressing ?? failed }],
          };
      }
    }
    for (const item of remove?.objects.toSorted((a, b) => stage(b) - stage(a)) ?? []) {
      this.objects.delete(identityOf(item));
      if (isMarker(item)) continue;
      this.deleted.push(item.metadata.name);
      if (remove.release)
        this.report = { deletions: this.report.deletions, released: { token: remove.release, ids: [] } };
      else if (++this.report.deletions > remove.limit) throw new Error('the member would refuse so many deletions');
    }
    return delivery;
  }
}
