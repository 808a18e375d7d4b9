import { randomBytes } from 'node:crypto';
import { cp, mkdtemp, readdir, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { crdOf } from '../../dist/src/api/crds.js';
import { joinAgent } from '../support/agents.js';
import { limitAccount, MIB } from '../support/bus-storage.js';
import { TestStack } from '../support/stack.js';
import { PRUNING } from './changes/copies.js';
import { Gadget } from './gadget.js';
import { create, snapshot } from './hub.js';
import { Replica } from './replica.js';
import { Workloads } from './workloads.js';

/** In milliseconds. They are shorter than the defaults, so that a fault of a few seconds outlasts them. */
export const TIMES = { lease: 3000, silence: 8000, backoff: 2000 };

/** The number of replicas, and their command. */
export const ROLES = [
  [2, 'watcher'],
  [3, 'worker', 'provision', 'fan-out', 'bundles', fileURLToPath(new URL('gadget.js', import.meta.url))],
  [2, 'courier'],
];

const AGENTS = 2;

/** The storage of the bus's account, which is small so that a fault can fill it. */
export const BUS_ROOM = 128 * MIB;
/** The messages that fill it have this token in their subjects, and are not kept as evidence. */
export const FILLER = 'filler';

/** The servers and roles of a run, and the evidence that is gathered about them. */
export class Testbed {
  stack = new TestStack();
  replicas = [];
  /** The real clusters that can be imported: `{ name, place, api, proxy }`. */
  members = [];
  /** The real cluster that has an agent: `{ name, place, api }`. */
  agentMember;
  /** The paths that a member may be asked to delete, because a change has deleted them on the hub. */
  dropped = new Set();
  /** Every message on the bus: `{ at, subject, reply, headers, data }`. */
  traffic = [];
  /** `[path, bytes]` of the streams' files, from before each loss and at each verdict. */
  streamFiles = [];
  /** Texts that must stay in Secrets. The first is a marker, which every value from `newSecretValue` contains. */
  secrets = new Set([randomBytes(12).toString('hex')]);
  /** The UIDs of objects whose finalizers a change has removed. */
  forced = new Set();
  /**
   * Each restore of the hub: `{ at, backupAt, lost, revived, settledAt }`. `lost` has the paths of what was made since
   * the backup, and `revived` of what was deleted since. `settledAt` is when the checks next passed.
   */
  restores = [];
  /** When the hub's last backup was taken. */
  backupAt;
  /** The objects that restores took from the hub, by UID. */
  forgotten = new Map();
  /** Each release of a member's held deletions: `{ member, at, message, bundle }`, with the hold's message. */
  releases = [];
  /** From each request to delete an imported member until it was next imported: `{ member, from, until }`. */
  absences = [];
  /** Each revision of the bundles that have waves, by the tag of its image: `{ name, kind, delay, appliedAt, approvedAt }`. */
  revisions = new Map();
  workloads = new Workloads();
  /** When the last fault was undone. */
  faultsEndedAt = 0;
  timeline = [];
  #lastAction = Promise.resolve();

  get hub() {
    return this.stack.hub;
  }

  /** All members but the local one. Their API servers run from the start to the end. */
  get lastingMembers() {
    return [...this.members, this.agentMember];
  }

  async start() {
    const { stack } = this;
    const env = {
      CLUSTERBUS_LEASE: `${TIMES.lease}ms`,
      CLUSTERBUS_SILENCE: `${TIMES.silence}ms`,
      CLUSTERBUS_BACKOFF_MIN: '200ms',
      CLUSTERBUS_BACKOFF_MAX: `${TIMES.backoff}ms`,
      LOG_LEVEL: 'debug',
    };
    const addMember = async (namespace, index) => {
      const name = `member-${index + 1}`;
      const { api, proxy } = await stack.startMember(name);
      this.members[index] = { name, place: { namespace, name: 'edge.eu-1' }, api, proxy: await proxy() };
    };
    // Wait for all of them even if one fails, or another could start a server after `stop`.
    const results = await Promise.allSettled([
      stack.start({ propagation: false, crds: [crdOf(Gadget)], env }),
      ...['fleet', 'tenant'].map(addMember),
      stack.startMember('dialled'),
    ]);
    for (const { status, reason } of results) if (status === 'rejected') throw reason;

    await limitAccount(stack, { disk_storage: BUS_ROOM });
    stack.nats.subscribe('>', {
      callback: (error, message) =>
        error ||
        message.subject.includes(`.${FILLER}.`) ||
        this.traffic.push({
          at: Date.now(),
          subject: message.subject,
          reply: message.reply ?? '',
          headers: message.headers?.toString() ?? '',
          data: Buffer.from(message.data),
        }),
    });
    await stack.nats.flush();
    for (const [count, ...args] of ROLES) {
      for (let n = 1; n <= count; n++) this.replicas.push(await Replica.open(stack, `${args[0]}-${n}`, args));
    }
    for (const replica of this.replicas) replica.start();
    await this.#join(results.at(-1).value);
  }

  /** The agents have just the RBAC and the bus credentials that `join` prints. */
  async #join(member) {
    const place = { namespace: 'fleet', name: 'dialled' };
    this.agentMember = { name: place.name, place, api: member.api };
    await create(this.hub, 'namespaces', { name: place.namespace });
    for (const [name, spec] of Object.entries(PRUNING)) await create(this.hub, 'propagations', { name }, { spec });
    const joined = await joinAgent(this.stack, member, place.name, {
      namespace: place.namespace,
      labels: { member: place.name },
      flags: ['--bundles'],
    });
    this.secrets.add(/^SU\w+$/m.exec(joined.creds)[0]);
    for (let n = 1; n <= AGENTS; n++) {
      this.replicas.push(await Replica.openAgent(this.stack, `agent-${n}`, member, joined));
      this.replicas.at(-1).start();
    }
  }

  stop() {
    this.workloads.stop();
    return this.stack.stop();
  }

  /** Runs one action at a time, so that no change is made while a restore compares the hub before and after. */
  exclusively(action) {
    const result = this.#lastAction.then(action);
    this.#lastAction = result.catch(() => undefined);
    return result;
  }

  note(text) {
    this.timeline.push(`${Date.now()} ${text}`);
  }

  /** A new secret value, with characters that JSON has to escape. */
  newSecretValue(random) {
    const [marker] = this.secrets;
    return `${random.word().slice(random.between(0, 2))}"${marker}\\\n${random.word()}`;
  }

  async saveStreamFiles() {
    const root = join(this.stack.dir, 'bus', 'data');
    for (const path of await readdir(root, { recursive: true }).catch(() => [])) {
      // It may be a folder, or the server may have removed it.
      const bytes = await readFile(join(root, path)).catch(() => undefined);
      if (bytes) this.streamFiles.push([path, bytes]);
    }
  }

  /** Writes the evidence to a new folder, and gives its path. */
  async keepLogs() {
    const dir = await mkdtemp(join(tmpdir(), 'chaos-logs-'));
    const write = (name, lines) =>
      writeFile(join(dir, name), Buffer.concat(lines.map((line) => Buffer.from(`${line}\n`))));
    const requests = (proxy) => proxy.requests.map((request) => JSON.stringify(request));
    await write('timeline.log', this.timeline);
    await write(
      'workloads.log',
      this.workloads.sightings.map((each) => JSON.stringify(each)),
    );
    await write('hub.json', [JSON.stringify(await snapshot(this.hub).catch(String), null, 1)]);
    await write(
      'bus.log',
      this.traffic.map(({ data, ...rest }) => JSON.stringify({ ...rest, data: String(data) })),
    );
    for (const { name, processes, hub } of this.replicas) {
      await write(
        `${name}.log`,
        processes.map(({ pid, logs }) => `--- process ${pid}\n${logs}`),
      );
      await write(`${name}.requests.log`, requests(hub));
    }
    for (const { name, proxy } of this.members) await write(`${name}.requests.log`, requests(proxy));
    for (const { name, log } of Object.values(this.stack.servers).filter(Boolean))
      await cp(log, join(dir, `${name}.log`));
    return dir;
  }
}
