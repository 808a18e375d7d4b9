import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ignoreExpected } from './hub.js';
import { seeded } from './random.js';

/** Faults come in bursts. Without the pauses between them, the roles would seldom be working when a fault begins. */
const faultGap = (random) => (random.chance(0.25) ? random.between(5000, 8000) : random.between(200, 2000));

/** Makes changes and injects faults, and counts those that took effect. */
export class Storm {
  counts = { changes: new Map(), faults: new Map() };
  #steps = { changes: 0, faults: 0 };
  #deck = [];

  constructor(testbed, { seed, changes, faults }) {
    Object.assign(this, { testbed, seed, changes, faults });
  }

  /** Makes changes and injects faults for `millis`. Resolves once that time is over and every fault is undone. */
  async run(millis, signal) {
    const broken = new AbortController();
    const over = AbortSignal.any([signal, broken.signal]);
    setMaxListeners(Infinity, over);
    const wait = (ms) => sleep(ms, undefined, { signal: over });
    const end = performance.now() + millis;
    const pending = new Set();
    const track = (promise) => {
      const tracked = promise.catch((error) => broken.abort(error)).finally(() => pending.delete(tracked));
      pending.add(tracked);
    };
    const repeat = async (sort, gap, step) => {
      while (performance.now() < end) {
        const random = seeded(this.seed, sort, this.#steps[sort]++);
        const pause = gap(random);
        await step(random);
        await wait(pause);
      }
    };
    const busy = new Set();
    track(
      repeat(
        'changes',
        (random) => random.between(30, 200),
        (random) => this.#change(random),
      ),
    );
    track(repeat('faults', faultGap, (random) => track(this.#fault(random, busy, wait))));
    while (pending.size > 0) await Promise.all(pending);
    over.throwIfAborted();
    this.testbed.faultsEndedAt = Date.now();
  }

  async #change(random) {
    const { name, make } = random.weighted(this.changes);
    const made = await this.testbed.exclusively(() => make(this.testbed, random)).catch(ignoreExpected);
    if (made) this.#count('changes', name, made.metadata);
  }

  /** Takes the next fault from a shuffled list, so that every kind of fault happens once before any happens twice. */
  async #fault(random, busy, wait) {
    const { testbed } = this;
    if (this.#deck.length === 0) {
      const shuffled = seeded(this.seed, 'deck', this.#steps.faults).shuffled(this.faults);
      this.#deck = shuffled.sort((a, b) => Number(b.first ?? false) - Number(a.first ?? false));
    }
    const isFree = ({ name, parts = [] }) => ![name, ...parts].some((each) => busy.has(each));
    const index = this.#deck.findIndex((fault) => fault.targets(testbed).some(isFree));
    if (index < 0) return;
    const [fault] = this.#deck.splice(index, 1);
    const target = random.shuffled(fault.targets(testbed)).find(isFree);
    const taken = [target.name, ...(target.parts ?? [])];
    for (const name of taken) busy.add(name);
    testbed.note(`begins: ${fault.name}: ${target.name}`);
    if ((await fault.inject(target, { testbed, random, wait })) !== false) this.#count('faults', fault.name, target);
    for (const name of taken) busy.delete(name);
  }

  #count(sort, name, { namespace, name: what = '' } = {}) {
    this.counts[sort].set(name, (this.counts[sort].get(name) ?? 0) + 1);
    this.testbed.note(`${sort === 'faults' ? 'undone: ' : ''}${name}: ${namespace ? `${namespace}/` : ''}${what}`);
  }
}
