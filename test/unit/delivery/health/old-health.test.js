// The real sender and reporter, with a bus in memory and a model of an executor, through random histories.
import fc from 'fast-check';
import { NatsError } from 'nats';
import { INVENTORY_STREAM, RESULTS_STREAM, SENT_STREAM, TASKS_STREAM } from '../../../../dist/src/bus/streams.js';
import { Inventory } from '../../../../dist/src/delivery/inventory/inventory.js';
import { InventoryReporter } from '../../../../dist/src/delivery/inventory/reporter.js';
import { Outbox } from '../../../../dist/src/delivery/sender/outbox.js';
import { requestDigest } from '../../../../dist/src/delivery/wire/inventory-report.js';
import { rulesDigest } from '../../../../dist/src/delivery/wire/object-rules.js';
import { decodeTask, encodeResult } from '../../../../dist/src/delivery/wire/task-encoding.js';
import { resultSubject, TaskHeader, UNREPORTED_HEADER } from '../../../../dist/src/delivery/wire/tasks.js';
import { APPLIED_HEADER, formatApplied } from '../../../../dist/src/delivery/wire/verdicts.js';
import { INVENTORY } from '../../../../dist/src/model/record.js';
import { BusCode } from '../../../../dist/src/platform/nats/error-codes.js';
import { digest } from '../../../../dist/src/platform/text/json.js';
import { holdsAsync } from '../../../support/properties.js';

const member = { namespace: 'default', name: 'm', uid: 'm' };
const cluster = { apiVersion: 'clusterbus.io/v1alpha1', kind: 'MemberCluster', metadata: member };
const DEPLOYMENT = { apiVersion: 'apps/v1', kind: 'Deployment', plural: 'deployments' };
const NAMES = ['a', 'b'];
const RULES = { health: {} };

class MemoryBus {
  payloadLimit = 2 ** 20;
  messages = [];
  /** The subjects that have been read. */
  read = [];
  #seq = 0;

  async publish(subject, data, { id, headers = {} } = {}) {
    const streams = { tasks: TASKS_STREAM, results: RESULTS_STREAM };
    const stream = streams[subject.split('.')[1]] ?? (subject.includes('.inventory.') ? INVENTORY_STREAM : SENT_STREAM);
    const all = { ...headers, [TaskHeader.id]: id };
    const header = Object.assign((name) => all[name] ?? '', { get: (name) => all[name] ?? '' });
    this.messages.push({ stream, subject, seq: ++this.#seq, data: Buffer.from(data), header, time: new Date() });
    return this.#seq;
  }
  async last(stream, subject) {
    this.read.push(subject);
    return this.messages.findLast((each) => each.subject === subject);
  }
  async remove(stream, seq) {
    this.messages = this.messages.filter((each) => each.seq !== seq);
  }
  jsm = {
    streams: {
      getMessage: async (stream, { seq, next_by_subj: subject }) =>
        this.messages.find((each) => (subject ? each.subject === subject && each.seq >= seq : each.seq === seq)) ??
        Promise.reject(
          Object.assign(new NatsError('none', '404'), { api_error: { err_code: BusCode.messageNotFound } }),
        ),
    },
  };
}

class World {
  bus = new MemoryBus();
  wanted = { a: 0, b: 0 };
  /** What the member has. An object is not `healthy` until it has been healed since its last change. */
  live = {};
  #stored = [];
  #deliveries;

  constructor() {
    this.restart();
  }

  edit = (name, image) => void (this.wanted[name] = image);
  forget = () => void (this.#deliveries = undefined);

  heal(name) {
    if (this.live[name]) this.live[name].healthy = true;
  }

  emptyBus() {
    this.bus.messages = [];
    this.forget();
  }

  /** A new executor has only what was stored, and has seen no object. */
  restart() {
    this.inventory = new Inventory('cluster', undefined, undefined, [structuredClone(this.#stored)]);
    this.seen = new Set();
    this.health = {
      problemOf: ({ name, content }) => {
        if (!this.seen.has(name)) return { state: 'unknown' };
        const { healthy, content: present } = this.live[name];
        return healthy && content === present ? undefined : { state: 'progressing', message: 'not yet' };
      },
    };
    this.reporter = new InventoryReporter(this.bus, member, this.inventory, this.health);
  }

  /** What the watches find. After a crash, an object may be ahead of its stored entry, and that is drift. */
  look() {
    for (const entry of this.inventory.entries) {
      this.seen.add(entry.name);
      if (entry.content !== this.live[entry.name].content && !entry.drift) this.inventory.flag(entry);
    }
  }

  async flush() {
    this.#stored = this.inventory.entries.map((entry) => ({ ...entry, drift: undefined }));
    this.inventory.unreported.add(0);
    // As after a probe that has found the report gone.
    if (!this.bus.messages.some(({ stream }) => stream === INVENTORY_STREAM))
      this.reporter = new InventoryReporter(this.bus, member, this.inventory, this.health);
    await this.reporter.publish(undefined, false);
  }

  async execute(writeBehind) {
    const { bus, inventory, health } = this;
    const message = bus.messages.find(({ stream }) => stream === TASKS_STREAM);
    if (!message) return;
    const { id, task } = decodeTask(message.data);
    for (const object of task.bodies.map((body) => JSON.parse(Buffer.from(body)))) {
      const [{ apiVersion, kind, metadata }, content] = [object, digest(object)];
      const [{ name }, sender] = [metadata, message.header(TaskHeader.sender)];
      if (this.live[name]?.content !== content) this.live[name] = { content, image: object.image, healthy: false };
      const entry = inventory.find(sender, object) ?? inventory.add({ sender, fn: 'f', apiVersion, kind, ...metadata });
      inventory.update(entry, {
        ...RULES,
        content,
        drift: undefined,
        stamp: requestDigest(content, false, '', rulesDigest(RULES)),
      });
      this.seen.add(name);
      health.applied = { session: inventory.session, count: (health.applied?.count ?? 0) + 1 };
    }
    const outdated = writeBehind ? this.reporter.outdate() : undefined;
    if (outdated === undefined) await this.flush();
    const headers = { [APPLIED_HEADER]: formatApplied(health.applied), [UNREPORTED_HEADER]: String(outdated ?? '') };
    const answer = encodeResult({ id, cluster: 'm', timestamp: 1, code: 200, items: [] });
    await bus.publish(resultSubject(member), answer, { headers });
    await bus.remove(TASKS_STREAM, message.seq);
  }

  /** `knowsOfReport`: the watcher has noticed the last report. */
  async run(knowsOfReport) {
    const history = async () => '';
    const scope = {
      bus: this.bus,
      definition: { name: 'f', sends: [DEPLOYMENT] },
      settings: { lease: 60_000, backoff: { first: 1000, most: 60_000 } },
      hubHistory: { read: history, advance: history, advanceFor: history },
      object: cluster,
      call: { checkLease: () => undefined },
    };
    const outbox = new Outbox(scope, this.#deliveries, knowsOfReport ? [{ kind: INVENTORY, name: 'm' }] : []);
    const objects = NAMES.map((name) => ({
      ...DEPLOYMENT,
      metadata: { namespace: 'n', name },
      image: this.wanted[name],
    }));
    const { pending, health } = await outbox.send(cluster, objects, { rules: () => RULES });
    this.#deliveries = JSON.parse(JSON.stringify(outbox.close().deliveries));
    const passes = pending === 0 && !health;
    if (passes)
      for (const name of NAMES) expect(this.live[name]).toMatchObject({ image: this.wanted[name], healthy: true });
    return passes;
  }

  async settle() {
    for (let round = 0; round < 4; round++) {
      while (this.bus.messages.some(({ stream }) => stream === TASKS_STREAM)) await this.execute(true);
      this.look();
      NAMES.forEach((name) => this.heal(name));
      await this.flush();
      if (await this.run(true)) return true;
    }
    return false;
  }
}

const name = fc.constantFrom(...NAMES);
const step = (weight, method, ...args) => ({ weight, arbitrary: fc.tuple(fc.constant(method), ...args) });
const steps = fc.oneof(
  step(6, 'run', fc.boolean()),
  step(5, 'execute', fc.boolean()),
  step(3, 'edit', name, fc.nat(1)),
  step(2, 'flush'),
  step(2, 'heal', name),
  ...['look', 'restart', 'forget', 'emptyBus'].map((method) => step(1, method)),
);

test('G17: nothing passes as healthy before its present content is, and all does in the end', () =>
  holdsAsync(25, fc.array(steps, { minLength: 20, maxLength: 40 }), async (history) => {
    const world = new World();
    expect(await world.settle()).toBe(true);
    for (const [method, ...args] of history) await world[method](...args);
    expect(await world.settle()).toBe(true);
  }));

test("a sender learns that all is healthy from a report's header alone", async () => {
  const world = new World();
  // A new delivery state compares whole reports, until one has come after its first answer.
  for (const image of [0, 2, 3]) {
    world.edit('a', image);
    await world.settle();
  }
  world.edit('a', 1);
  await world.run(false);
  world.bus.read = [];
  expect(await world.settle()).toBe(true);
  expect(world.bus.read.filter((subject) => /inventory\.\d/.test(subject))).toEqual([]);
});

test("an executor's restart takes no verdict away", async () => {
  const world = new World();
  await world.settle();
  world.restart();
  await world.flush();
  expect(await world.run(true)).toBe(true);
});
