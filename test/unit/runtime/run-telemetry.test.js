import { ANSWERS, INVENTORY } from '../../../dist/src/model/record.js';
import { traceToKeep } from '../../../dist/src/runtime/run/run-telemetry.js';

const recordOf = (...kinds) => ({ trace: 'sent', dependencies: kinds.map((kind) => ({ kind, name: 'edge' })) });

test.each([
  ['a timer hands on the trace of unanswered tasks', { record: recordOf(ANSWERS, INVENTORY) }, 'sent'],
  ['a timer ends the trace once all is answered', { record: recordOf(INVENTORY) }, undefined],
  ['a new change brings its own trace', { trace: 'new', record: recordOf(ANSWERS) }, 'new'],
  ['a first run has none to hand on', {}, undefined],
])('%s', (_, work, trace) => expect(traceToKeep(work)).toBe(trace));
