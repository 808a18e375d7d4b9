import fc from 'fast-check';
import {
  afterTask,
  includes,
  lastToken,
  lineageSchema,
  needsRelease,
  tokensOf,
  wasDisplaced,
  withStep,
} from '../../../dist/src/delivery/wire/history.js';
import { holds } from '../../support/properties.js';

let names = 0;

/** `history` and `made` are in its etcd. `workers` has each process's last token, which no backup includes. */
class Hub {
  workers = [];
  constructor(backup = { history: '', made: [] }) {
    this.restore(backup);
  }
  backUp = () => ({ history: this.history, made: this.made });
  restore = (backup) => Object.assign(this, backup);

  /** Makes an object, and gives its task. */
  change(worker = 0) {
    const last = this.workers[worker];
    const name = last && includes(this.history, last) ? last.slice(0, 8) : (++names).toString(16).padStart(8, '0');
    this.history = withStep(this.history, name);
    const object = (this.workers[worker] = lastToken(this.history));
    this.made = [...this.made, object];
    return { history: this.history, object };
  }
}

class Member {
  objects = [];
  /** Whether it has accepted the task. */
  take({ history, object, original }) {
    const lineage = afterTask(this.lineage, tokensOf(history).join(), original);
    if (!lineage) return false;
    this.lineage = lineageSchema.parse(lineage);
    if (object) this.objects.push(object);
    return true;
  }
}

const actions = (...kinds) => fc.array(fc.tuple(fc.constantFrom(...kinds), fc.nat(3)), { maxLength: 60, size: 'max' });
const pick = (all, number) => all[number % all.length];

test('G15: no hub may delete an object that it has never had, after any backups, restores and copies', () => {
  const kinds = ['change', 'change', 'deliver', 'deliver', 'lose', 'restart', 'backup', 'restore', 'copy', 'release'];
  holds(actions(...kinds), fc.infiniteStream(fc.nat(5)), (steps, choices) => {
    const [hubs, member, queue] = [[new Hub()], new Member(), []];
    const backups = [hubs[0].backUp()];
    for (const [kind, number] of steps) {
      const hub = pick(hubs, choices.next().value);
      if (kind === 'change') queue.push(hub.change(number));
      if (kind === 'deliver' && queue.length > 0) member.take(queue.shift());
      if (kind === 'lose') queue.length = 0;
      if (kind === 'restart') hub.workers[number] = undefined;
      if (kind === 'backup') backups.unshift(hub.backUp());
      if (kind === 'restore') hub.restore(pick(backups, number));
      if (kind === 'copy') hubs.push(new Hub(pick(backups, number)));
      if (kind === 'release' && member.take(hub.change())) {
        member.objects = member.objects.filter((object) => hub.made.includes(object));
        member.lineage.held = undefined;
      }
      for (const each of hubs.filter(({ made }) => member.objects.some((object) => !made.includes(object)))) {
        expect(needsRelease(member.lineage, each.history)).toBe(true);
        // The member holds a deletion by itself, too.
        const lineage = afterTask(member.lineage, new Hub(each.backUp()).change().history);
        expect(lineage === undefined || lineage.held).toBe(true);
      }
    }
  });
});

test('G15: a hub that has its past needs no release, though workers restart, and tasks are lost or overtaken', () => {
  holds(actions('change', 'change', 'overtake', 'lose', 'restart', 'many restarts'), (steps) => {
    const [hub, member] = [new Hub(), new Member()];
    for (const [kind, number] of steps.slice(0, 20)) {
      const tasks = [hub.change(number)];
      if (kind === 'overtake') tasks.unshift(hub.change(0), hub.change(1));
      if (kind === 'restart') hub.workers[number] = undefined;
      for (const task of kind === 'lose' ? [] : tasks) expect(member.take(task)).toBe(true);
      if (kind === 'many restarts' && number === 0)
        for (let count = 0; count < 60; count++) hub.change(hub.workers.length);
      if (member.lineage) expect(needsRelease(member.lineage, hub.history)).toBe(false);
    }
  });
});

test('G15: the original wins over its copy, however many steps either has taken, and whoever has restarted', () => {
  holds(fc.nat(3), fc.nat(3), fc.boolean(), (lacks, own, restarted) => {
    const [live, member] = [new Hub(), new Member()];
    member.take(live.change());
    const copy = new Hub(live.backUp());
    for (let count = 0; count < lacks; count++) member.take(live.change());
    const sent = member.lineage;
    expect(wasDisplaced(member.lineage, sent, live.history)).toBe(false);
    for (let count = 0; count <= own; count++) member.take(copy.change());

    if (restarted) live.workers = [];
    const original = wasDisplaced(member.lineage, sent, live.history);
    expect(member.take({ ...live.change(), original })).toBe(true);
    expect([member.take(copy.change()), member.take(live.change())]).toEqual([false, true]);
  });
});
