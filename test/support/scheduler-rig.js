import { jest } from '@jest/globals';
import { RECORDS, RUN_REQUESTS } from '../../dist/src/model/record.js';
import { Scheduler } from '../../dist/src/roles/watcher/scheduler/scheduler.js';

export const LEASE = 10_000;

/** Advances Jest's fake clock, and then a little more, so that the scheduler finishes what came due. */
export const pass = (millis = 0) => jest.advanceTimersByTimeAsync(millis + 10);

/** The real scheduler, with one function `fn` on Widgets in the namespace `ns`, and a hub view and a bus in memory. */
export class SchedulerRig {
  stop = new AbortController();
  check = jest.fn();
  watch = { objects: new Map(), live: true, everListed: true, watchedVersion: '0', apiVersion: 'v1' };
  /** The keys of the watches that the scheduler has asked for. */
  watched = [];
  /** The state stream's messages, by subject. */
  state = new Map();
  /** The last work of each job, by its name tokens. */
  work = new Map();
  /** Further fields of the function's registration. */
  spec = {};
  /** The functions whose work was dropped. */
  dropped = [];
  /** Replace these to delay or fail the reading of the records, and the confirmation of a publish. */
  recordsRead = Promise.resolve();
  confirm = () => Promise.resolve();
  /** Replace this to say when the watcher, on standby, saw that a message was stored. */
  storedBy = () => undefined;
  /** Hands a message of the state stream to the scheduler, once that follows the stream. */
  deliver = () => undefined;
  #published = [];
  #seq = 0;

  view = {
    watches: [this.watch],
    watchOf: () => this.watch,
    watchOnly: (wanted) => (this.watched = [...wanted.keys()]),
    followMembers: () => Promise.resolve(),
    observe: () => undefined,
    ownerKeys: () => [],
    ownedBy: () => [],
  };

  bus = {
    followState: (onMessage) => {
      this.deliver = onMessage;
      for (const message of this.state.values()) onMessage(message);
      return this.recordsRead;
    },
    readRecord: async ({ nameTokens }) => this.state.get(`${RECORDS}.fn.on.${nameTokens}`),
    removeState: async (seq) => {
      for (const message of this.state.values()) if (message.seq === seq) this.state.delete(message.subject);
    },
    publishWork: async ({ nameTokens }, lane, work) => {
      const { cause } = work;
      this.work.set(nameTokens, work);
      this.#published.push(`${nameTokens.split('.')[1]} ${lane} ${cause}`);
      await this.confirm();
      return ++this.#seq;
    },
    dropWork: async (fn) => void this.dropped.push(fn),
  };

  scheduler = new Scheduler(
    {
      settings: { runLease: LEASE },
      log: { debug: () => undefined },
      signal: this.stop.signal,
      check: this.check,
      storedBy: (seq) => this.storedBy(seq),
    },
    this.bus,
    this.view,
    () => undefined,
  );

  /** Sets `warmStart` to the signal that the warm start was given. */
  start({ warmStartOnlyFor = 0 } = {}) {
    const warmStart = (signal) => (this.warmStart = signal);
    void this.scheduler.start({ registered: Promise.resolve(), warmStart, warmStartOnlyFor });
    return this.register();
  }

  register({ paused = false } = {}) {
    const on = { apiVersion: 'v1', kind: 'Widget' };
    const spec = { on, version: '1', paused, owns: [], watches: [], conditionChanges: [], ...this.spec };
    this.scheduler.register([{ metadata: { name: 'fn' }, spec }]);
    return pass();
  }

  /** The work published since the last call, each as `<object's name> <lane> <cause>`. */
  takePublished() {
    return this.#published.splice(0);
  }

  /** Gives an object a new spec, and does not tell the scheduler. */
  put(name) {
    const resourceVersion = String(++this.#seq);
    this.watch.watchedVersion = resourceVersion;
    this.watch.objects.set(`ns.${name}`, { uid: name, resourceVersion, intent: `spec-${resourceVersion}` });
  }

  change(...names) {
    for (const name of names) {
      this.put(name);
      this.scheduler.changed('Widget', `ns.${name}`, []);
    }
    return pass();
  }

  delete(name) {
    this.watch.objects.delete(`ns.${name}`);
    this.scheduler.changed('Widget', `ns.${name}`, []);
    return pass();
  }

  recordSubject(name) {
    return `${RECORDS}.fn.on.ns.${name}`;
  }

  /** Stores the record of a run that saw the object as it is, unless `fields` say otherwise. */
  storeRecord(name, fields, headers = { 'Clusterbus-Holder': 'worker', 'Clusterbus-Lease': '0' }) {
    const { uid, resourceVersion, intent } = this.watch.objects.get(`ns.${name}`);
    const run = { v: 1, version: '1', began: ++this.#seq, trigger: '', outcome: 'done', failures: 0, dependencies: [] };
    const record = { ...run, uid, resourceVersion, seen: intent, ...fields };
    this.#store(this.recordSubject(name), JSON.stringify(record), headers);
  }

  /** Stores the record of a run that did the last work of a batch, such as `2.1`. */
  finishBatch(batch, fields) {
    const {
      fingerprint: seen,
      batch: { request: served },
    } = this.work.get(batch);
    const run = { v: 1, version: '1', began: ++this.#seq, trigger: '', outcome: 'done', failures: 0, dependencies: [] };
    const record = { ...run, uid: '', resourceVersion: '0', seen, served, ...fields };
    const headers = { 'Clusterbus-Holder': 'worker', 'Clusterbus-Lease': '0' };
    this.#store(`${RECORDS}.fn.batch.${batch}`, JSON.stringify(record), headers);
    return pass();
  }

  storeLease(name) {
    this.storeRecord(name, {}, { 'Clusterbus-Holder': 'worker', 'Clusterbus-Lease': String(LEASE) });
  }

  storeRunRequest(name) {
    this.#store(`${RUN_REQUESTS}.fn.on.ns.${name}`, 'asked', {});
  }

  finishRun(name, fields) {
    this.storeRecord(name, fields);
    return pass();
  }

  /** Audits the work against this state of the `fresh` lane. `meanwhile` runs while the lanes are being read. */
  async audit(lane, meanwhile) {
    const finish = this.scheduler.beginAudit();
    await meanwhile?.();
    finish(new Map([['fn_fresh', lane]]));
    await pass();
  }

  #store(subject, body, headers) {
    const header = (name) => headers[name] ?? '';
    const message = { subject, seq: ++this.#seq, data: Buffer.from(body), time: Date.now(), header };
    this.state.set(subject, message);
    this.deliver(message);
  }
}
