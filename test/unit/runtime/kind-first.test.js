import { kindFirst } from '../../../dist/src/runtime/context/kind-first.js';

const write = kindFirst((...args) => args);
const Job = { apiVersion: 'batch/v1', kind: 'Job', scope: 'Namespaced' };
const metadata = { name: 'a' };
const job = { apiVersion: 'batch/v1', kind: 'Job', metadata };

test('both forms of a write make the same call', () => {
  expect(write(Job, { metadata }, { owned: false })).toEqual([job, { owned: false }]);
  expect(write(job, { owned: false })).toEqual([job, { owned: false }]);
  expect(write(job, { metadata })).toEqual([job, { metadata }]);
});

test('an object of another kind is refused, so that no write goes to its namesake', () => {
  expect(() => write(Job, { ...job, kind: 'CronJob' }, {})).toThrow('Job.batch, but its object is a CronJob.batch');
});
