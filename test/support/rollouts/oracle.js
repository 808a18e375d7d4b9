// Judges a history by the manual's rules. It shares no code with the decision and reads none of the record's
// bookkeeping: it learns who is admitted by asking `targetOf`, and how far the rollout is from the status.
import { isOnline, MINUTE, SECOND } from './world.js';

/** `rule` names what was broken. */
export class Violation extends Error {
  constructor(rule, detail) {
    super(`${rule}: ${detail}`);
    this.rule = rule;
  }
}

export function check(holds, rule, detail) {
  if (!holds) throw new Violation(rule, detail);
}

const millis = (text = '0m') => Number.parseInt(text, 10) * MINUTE;
const share = (limit, size) =>
  typeof limit === 'number' ? limit : Math.floor((size * Number.parseInt(limit, 10)) / 100);
const isSelected = ({ metadata }) => metadata.labels.app === 'yes';
const takes = (wave, { metadata }) =>
  !wave.clusterSelector || wave.clusterSelector.matchLabels.ring === metadata.labels.ring;
const keyOf = (wave) => `${wave.name} ${wave.clusterSelector?.matchLabels.ring}`;

export class Oracle {
  /** The numbers of the revisions that have passed all waves. */
  #completed = new Set();
  /** `{ wave, revision }` for each approval that a person has given. */
  approvals = [];
  #revision;
  /** By UID: `{ cluster, wave, at, wasHealthy }`. */
  #admitted = new Map();
  #passed = [];
  #phase;
  /** How often each kind of thing has happened, so that a test can see that the histories are not idle. */
  seen;

  constructor(world, seen) {
    this.world = world;
    this.seen = seen;
  }

  #count(what) {
    this.seen[what] = (this.seen[what] ?? 0) + 1;
  }

  /** A paused member with nothing installed gets the newest revision only by an admission. */
  #isAdmitted(run, { metadata, status }) {
    const probe = {
      metadata: { ...metadata, labels: { ...metadata.labels, app: 'yes' } },
      spec: { paused: true },
      status,
    };
    return this.world.code.targetOf(run.bundle, this.world.rollout, probe, undefined)?.revision === this.#revision;
  }

  #phaseOn(cluster) {
    const entry = cluster?.status.bundles?.find(({ name }) => name === 'app');
    return entry?.revision === this.#revision ? entry.phase : undefined;
  }

  /** Call it when a run has changed the record. A run is judged by the list that it had. */
  decided(run) {
    const { revision, phase, waves: shown, history } = run.report;
    if (revision !== this.#revision)
      [this.#revision, this.#admitted, this.#passed, this.#phase] = [revision, new Map(), [], undefined];
    const { waves, timeout, paused } = run.bundle.spec.rollout;
    const listed = new Map(run.clusters.map((cluster) => [cluster.metadata.uid, cluster]));
    const members = run.clusters.filter(isSelected);
    const isHealthy = (cluster) => this.#phaseOn(cluster) === 'Healthy' && isOnline(cluster);
    const hasEnded = ['RolledBack', 'Halted'].includes(phase) || history.at(-1).outcome === 'Complete';
    check(this.#phase !== 'RolledBack' || phase === 'RolledBack', 'aborted', 'a rollback was taken back');

    for (const [uid, admission] of this.#admitted) {
      const cluster = listed.get(uid);
      admission.wasHealthy ||= cluster !== undefined && isHealthy(cluster);
      if (hasEnded || this.#isAdmitted(run, admission.cluster)) continue;
      const mayGo = cluster ? !isSelected(cluster) : admission.wasHealthy || run.now >= admission.at + 30 * SECOND;
      check(mayGo || this.#phase === 'Halted', 'limit', `the admission of ${uid} was forgotten`);
      this.#admitted.delete(uid);
    }
    const admittedTo = (wave) =>
      [...this.#admitted].flatMap(([uid, each]) => {
        const cluster = listed.get(uid);
        return each.wave === wave.name && (!cluster || isSelected(cluster)) ? { ...each, cluster } : [];
      });
    /** An upper bound, since a member that was admitted to one wave may have the labels of another. */
    const sizeOf = (wave) =>
      members.filter(
        (each) =>
          waves.find((one) => takes(one, each)) === wave || this.#admitted.get(each.metadata.uid)?.wave === wave.name,
      ).length;
    const checkFailures = (wave) => {
      const failed = admittedTo(wave).filter(
        ({ cluster, at }) =>
          cluster &&
          (this.#phaseOn(cluster) === 'Failed' || (!this.#phaseOn(cluster) && run.now >= at + millis(timeout))),
      );
      check(
        failed.length <= share(wave.maxFailed, sizeOf(wave)),
        'failures',
        `${failed.length} have failed in ${wave.name}`,
      );
    };
    const checkMayAct = (wave) => {
      check(!paused, 'pause', `${wave.name} went on`);
      const approved = this.approvals.some((each) => each.wave === wave.name && each.revision === revision);
      check(approved || !wave.approval, 'approval', `${wave.name} went on without one`);
      waves.slice(0, waves.indexOf(wave) + 1).forEach(checkFailures);
    };

    const passed = waves.filter((_, index) => shown[index].phase === 'Passed');
    const kept = this.#passed.findIndex((wave, index) => !waves[index] || keyOf(wave) !== keyOf(waves[index]));
    for (const wave of this.#completed.has(revision) ? [] : passed.slice(kept < 0 ? this.#passed.length : kept)) {
      this.#count('passed');
      checkMayAct(wave);
      check(members.some(isHealthy), 'evidence', `${wave.name} passed, and nobody is healthy at ${revision}`);
      const listedOnes = admittedTo(wave).filter(({ cluster }) => cluster);
      const unhealthy = listedOnes.filter(({ cluster }) => !isHealthy(cluster) && this.#phaseOn(cluster) !== 'Waiting');
      const soaked = listedOnes.filter(
        ({ cluster }) =>
          !isHealthy(cluster) || Date.parse(cluster.status.bundles[0].since) + millis(wave.soak) <= run.now,
      );
      const tolerated = share(wave.maxFailed, sizeOf(wave));
      check(unhealthy.length <= tolerated, 'evidence', `${wave.name} passed with ${unhealthy.length} unhealthy`);
      check(listedOnes.length - soaked.length <= tolerated, 'soak', `${wave.name} passed too soon`);
    }
    this.#passed = passed;

    const added = hasEnded
      ? []
      : members.filter((each) => !this.#admitted.has(each.metadata.uid) && this.#isAdmitted(run, each));
    // A member that is healthy at the revision gets nothing by its admission, but counts from then on.
    for (const cluster of added.filter(isHealthy)) {
      const { name } = waves.find((each) => takes(each, cluster));
      this.#admitted.set(cluster.metadata.uid, { cluster, wave: name, at: run.now, wasHealthy: true });
    }
    const fresh = added.filter((each) => !isHealthy(each));
    const wave = waves[passed.length];
    for (const cluster of fresh) {
      this.#count('admitted');
      check(isOnline(cluster), 'offline', `${cluster.metadata.name} was admitted`);
      check(
        waves.find((each) => takes(each, cluster)) === wave,
        'order',
        `${cluster.metadata.name} is not in ${wave.name}`,
      );
      this.#admitted.set(cluster.metadata.uid, { cluster, wave: wave.name, at: run.now });
    }
    if (fresh.length > 0) {
      checkMayAct(wave);
      const underWay = admittedTo(wave).filter(({ cluster, at, wasHealthy }) =>
        cluster
          ? !isHealthy(cluster) && this.#phaseOn(cluster) !== 'Failed' && run.now < at + millis(timeout)
          : !wasHealthy && run.now < at + 30 * SECOND,
      );
      check(
        underWay.length <= Math.max(1, share(wave.maxConcurrent, sizeOf(wave))),
        'limit',
        `${underWay.length} are under way in ${wave.name}`,
      );
    }
    if (history.at(-1).outcome === 'Complete') {
      const version = this.world.versions.get(history.at(-1).digest);
      check(version.startsWith('good'), 'evidence', `${version} became stable`);
      this.#completed.add(revision);
    }
    if (phase !== this.#phase) this.#count(phase);
    this.#phase = phase;
  }

  /** Call it with what a member that is online is about to get. */
  targeted(name, target) {
    const { world } = this;
    const [cluster, own] = [world.clusters.get(name), world.installed.get(name)];
    const stable = Math.max(0, ...this.#completed);
    const what = `${name} gets ${target.revision}, and has ${own?.revision}`;
    if (this.#phase === 'RolledBack') check(target.revision <= stable, 'aborted', what);
    if (target.digest === own?.digest) return;
    this.#count('delivered');
    if (target.revision === stable) {
      if (own?.revision > stable) check(target.rollback, 'aborted', `${what}, without a rollback`);
      if (own?.revision < stable) check(!world.bundle.spec.rollout.paused, 'pause', what);
      return;
    }
    check(target.revision === this.#revision, 'skipped', what);
    if (this.#admitted.has(cluster.metadata.uid)) return;
    check(
      this.#passed.some((wave) => takes(wave, cluster)),
      'order',
      what,
    );
    check(this.#phase !== 'Halted', 'aborted', what);
    check(!world.bundle.spec.rollout.paused, 'pause', what);
  }
}
