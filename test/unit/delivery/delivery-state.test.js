import fc from 'fast-check';
import {
  deliveryStateSchema,
  rebuiltState,
  recordAnswer,
  recordTask,
  storedState,
} from '../../../dist/src/delivery/sender/delivery-state.js';
import { ascending } from '../../../dist/src/delivery/sender/positions.js';
import { holds } from '../../support/properties.js';

const OUTCOMES = {
  applied: { code: 200, reason: '' },
  skipped: { code: 200, reason: 'LeftAlone' },
  refused: { code: 403, reason: 'Forbidden' },
  stuck: { code: 422, reason: 'Immutable' },
};

/** A task is what becomes of each position in it, and after how many further tasks its answer comes, perhaps twice. */
const task = fc.record({
  outcomes: fc.dictionary(fc.constantFrom('0', '1', '2'), fc.constantFrom(...Object.keys(OUTCOMES)), { minKeys: 1 }),
  delays: fc.array(
    fc.nat(60).map((tenths) => tenths / 10),
    { minLength: 1, maxLength: 2 },
  ),
});

test("an object's outcome is that of its last task, in whatever order the answers come", () => {
  holds(fc.array(task, { maxLength: 6 }), (tasks) => {
    let state = rebuiltState('uid', 'set');
    const events = tasks.flatMap(({ outcomes, delays }, seq) => {
      const id = `task-${seq}`;
      const items = Object.values(outcomes).map((name, index) => ({ index, message: id, ...OUTCOMES[name] }));
      const positions = new Set(Object.keys(outcomes).map(Number));
      const send = () => recordTask(state, { id, seq, items: positions, superseded: new Set(), small: true });
      const answer = () => recordAnswer(state, { id, code: items.some(({ code }) => code > 200) ? 207 : 200, items });
      return [{ at: seq, act: send }, ...delays.map((delay) => ({ at: seq + delay, act: answer }))];
    });
    for (const { act } of events.sort((a, b) => a.at - b.at)) {
      act();
      state = deliveryStateSchema.parse(JSON.parse(JSON.stringify(storedState(state))));
    }

    const lastWith = (position) => tasks.findLastIndex(({ outcomes }) => position in outcomes);
    const where = (...names) => [0, 1, 2].filter((at) => names.includes(tasks[lastWith(at)]?.outcomes[at]));
    const failed = where('refused', 'stuck');
    expect(state.tasks).toEqual([]);
    expect([state.failed, state.stuck, state.skipped].map(ascending)).toEqual([
      failed,
      where('stuck'),
      where('skipped'),
    ]);
    expect(state.failures).toMatchObject(failed.map((at) => ({ at, message: `task-${lastWith(at)}` })));
  });
});
