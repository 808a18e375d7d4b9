// Random histories of a rollout. Each is a time of disorder, and then a calm in which the rollout must come to an end.
import { check, Oracle } from './oracle.js';
import { isOnline, MINUTE, SECOND, World } from './world.js';

const RINGS = ['a', 'b', 'c'];
const STEPS = 150;

/** Lehmer's generator, so that a seed names one history for good. */
function randomFrom(seed) {
  let state = (seed * 2_654_435_761) % 2_147_483_647 || 1;
  const below = (count) => (state = (state * 48_271) % 2_147_483_647) % count;
  return { below, pick: (choices) => choices[below(choices.length)] };
}

class History {
  /** Runs that have decided and not written yet, deliveries that have not arrived yet, and earlier lists. */
  runs = [];
  arrivals = new Map();
  lists = [];
  #names = 0;

  constructor(code, seed, seen) {
    const { below, pick } = Object.assign(this, randomFrom(seed));
    this.world = new World(code, { waves: this.waves(), onFailure: pick(['Halt', 'Rollback']) });
    this.oracle = new Oracle(this.world, seen);
    for (let count = below(12); count > 0; count--) this.join();
    this.world.now += SECOND;
    this.release('good');
    if (below(4) > 0) this.calm();
    this.release();
  }

  waves() {
    const { pick, below } = this;
    const wave = (name, ring) => ({
      name,
      ...(ring && { clusterSelector: { matchLabels: { ring } } }),
      maxConcurrent: pick([1, 1, 2, '34%', '100%']),
      maxFailed: pick([0, 0, 0, 1, '25%']),
      soak: pick([undefined, '2m', '20m']),
      approval: below(4) === 0,
    });
    // An edit gives a wave a new name, or keeps it whole. Either may come with a new place in the order.
    const kept = this.world?.bundle.spec.rollout.waves.slice(0, -1).filter(() => below(2)) ?? [];
    const added = Array.from({ length: below(3) }, () => wave(`wave-${this.#names++}`, pick(RINGS)));
    return [...kept, ...added, wave(`wave-${this.#names++}`)];
  }

  join(name = `member-${this.#names++}`) {
    this.world.join(name, this.pick(RINGS));
  }

  release(kind = this.pick(['good', 'good', 'bad', 'stuck'])) {
    this.world.release(`${kind}-${this.#names++}`);
  }

  approve() {
    const { revision, waves = [] } = this.world.bundle.status ?? {};
    const wave = waves.find(({ phase }) => phase === 'AwaitingApproval');
    if (!wave) return false;
    this.oracle.approvals.push({ wave: wave.name, revision });
    this.world.annotate('approve', wave.approval);
    return true;
  }

  store(run) {
    const changed = this.world.store(run);
    if (changed) this.oracle.decided(run);
    return changed;
  }

  /** A member reads its target. It arrives with `arrive`, which may be after the decision has changed. */
  read(name) {
    const target = isOnline(this.world.clusters.get(name)) && !this.arrivals.has(name) && this.world.targetOf(name);
    if (!target) return;
    this.oracle.targeted(name, target);
    this.arrivals.set(name, { revision: target.revision, digest: target.digest });
  }

  arrive(name) {
    if (this.arrivals.has(name)) this.world.installed.set(name, this.arrivals.get(name));
    this.arrivals.delete(name);
  }

  report(name, phase) {
    const { world } = this;
    if (world.installed.has(name) && isOnline(world.clusters.get(name)))
      world.report(name, phase ?? world.fateOf(name));
  }

  converge(name) {
    this.read(name);
    this.arrive(name);
    this.report(name);
  }

  disorder() {
    const { world, pick, below } = this;
    const some = (act) => () => world.clusters.size > 0 && act(pick([...world.clusters.keys()]));
    const lagging = () => this.lists.filter(({ at }) => at > world.now - 25 * SECOND);
    const actions = [
      [60, () => this.store(world.think())],
      [20, () => this.runs.push(world.think(lagging().length > 0 ? pick(lagging()).clusters : undefined))],
      [15, () => this.runs.length > 0 && this.store(this.runs.splice(below(this.runs.length), 1)[0])],
      // The workers are killed, and have stored nothing of what they had decided.
      [3, () => (this.runs = [])],
      [30, () => (world.now += pick([SECOND, SECOND, 5 * SECOND, MINUTE, 4 * MINUTE]))],
      [80, some((name) => this.converge(name))],
      [15, some((name) => this.read(name))],
      [15, some((name) => this.arrive(name))],
      [10, some((name) => this.report(name))],
      [8, some((name) => this.report(name, pick(['Progressing', 'Progressing', 'Conflict', 'Failed'])))],
      [10, some((name) => world.setReady(name, below(3) > 0))],
      [3, some((name) => world.setPaused(name, below(3) === 0))],
      [5, some((name) => world.relabel(name, { ring: pick(RINGS) }))],
      [3, some((name) => world.relabel(name, { app: pick(['yes', 'no']) }))],
      [2, some((name) => world.clusters.delete(name))],
      [2, some((name) => this.join(name))],
      [5, () => this.join()],
      [10, () => this.approve()],
      [4, () => this.release()],
      [1, () => world.annotate('undo', `${1 + below(3)}/${world.bundle.status?.revision}`)],
      [4, () => world.editPolicy({ paused: below(3) === 0 })],
      [2, () => world.editPolicy({ waves: this.waves() })],
      [1, () => world.editPolicy({ onFailure: pick(['Halt', 'Rollback']) })],
    ].flatMap(([weight, action]) => Array(weight).fill(action));
    for (let step = 0; step < STEPS; step++) {
      this.lists = [...this.lists.slice(-20), { at: world.now, clusters: [...world.clusters.values()] }];
      world.now += 10;
      pick(actions)();
    }
  }

  /** Everything works, and people do what the status asks. Time moves only to where the decision asks to be woken. */
  calm() {
    const { world } = this;
    world.editPolicy({ paused: false });
    for (const name of world.clusters.keys()) {
      world.setPaused(name, false);
      world.setReady(name, true);
      this.arrive(name);
    }
    for (let round = 0; ; round++) {
      check(round < 200, 'end', 'the rollout never comes to rest');
      const before = [...world.clusters.values()];
      world.now += 10;
      for (const name of world.clusters.keys()) this.converge(name);
      if (this.store(world.think()) || this.approve()) continue;
      if ([...world.clusters.values()].some((cluster, index) => cluster !== before[index])) continue;
      const { wakeAt, verdict, report } = world.last;
      if (wakeAt) world.now = wakeAt;
      else if (verdict.reason !== 'EmptyWave') return this.checkEnd();
      else {
        const { clusterSelector } =
          world.bundle.spec.rollout.waves[report.waves.findIndex(({ phase }) => phase !== 'Passed')];
        world.join(`member-${this.#names++}`, clusterSelector?.matchLabels.ring ?? 'other');
      }
    }
  }

  checkEnd() {
    const { world } = this;
    const { report, verdict } = world.last;
    const { phase, revision, stableRevision, members } = report;
    check(['Complete', 'Halted', 'RolledBack'].includes(phase), 'end', `it rests at: ${verdict.message}`);
    check((verdict.type === 'Ready') === (phase === 'Complete'), 'truth', `${phase} is ${verdict.type}`);
    if (phase === 'Halted') return;
    check(report.healthy === members, 'end', `${phase}, and ${verdict.message}`);
    for (const [name, { metadata }] of world.clusters) {
      const { revision: has } = world.installed.get(name) ?? {};
      if (metadata.labels.app === 'yes') check(has === stableRevision, 'end', `${name} has ${has} after ${revision}`);
    }
  }
}

/** Runs the histories of these seeds, and throws the first `Violation`. Returns how often each thing happened. */
export function runHistories(code, count, first = 1) {
  const seen = {};
  for (let seed = first; seed < first + count; seed++) {
    try {
      const history = new History(code, seed, seen);
      history.disorder();
      history.calm();
      // Whatever came before, a good revision reaches everyone.
      history.release('good');
      history.calm();
      check(history.world.last.report.phase === 'Complete', 'end', history.world.last.verdict.message);
    } catch (error) {
      error.message = `seed ${seed}: ${error.message}`;
      throw error;
    }
  }
  return seen;
}
