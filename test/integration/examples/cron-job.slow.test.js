// The example says `strict: true`, so it runs here under exactly the role that `clusterbus manifests` prints for it.
import { Job } from 'clusterbus';
import { startStack } from 'clusterbus/testing';

const CronJob = { apiVersion: 'example.com/v1', kind: 'CronJob' };
const HOUR = 3_600_000;
const POD = { restartPolicy: 'Never', containers: [{ name: 'hello', image: 'busybox' }] };
let stack;
/** The time of start 0. It is half an hour away, so that no start comes unless the test moves the clock. */
let first;

const cronJob = (name, spec) => ({
  ...CronJob,
  metadata: { name },
  spec: {
    schedule: `${new Date(first).getUTCMinutes()} * * * *`,
    jobTemplate: { metadata: { labels: { of: name } }, spec: { template: { spec: POD } } },
    ...spec,
  },
});
const jobName = (name, start) => `${name}-${(first + start * HOUR) / 1000}`;
const statusOf = async (name) => (await stack.get(CronJob, name)).status;

/** The numbers of the starts that a CronJob has Jobs for. */
async function startsOf(name) {
  const jobs = await stack.list(Job, { selector: { matchLabels: { of: name } } });
  return jobs.map(({ metadata }) => (Date.parse(metadata.annotations['example.com/scheduled-at']) - first) / HOUR);
}

async function goToStart(start) {
  await stack.advanceClock(new Date(first + start * HOUR));
  await stack.settle();
}

async function change(name, spec) {
  await stack.patch(cronJob(name), { spec });
  await stack.settle();
}

/** Does what the Job controller would. */
async function end(name, start, type) {
  const now = new Date().toISOString();
  const types = [type === 'Complete' ? 'SuccessCriteriaMet' : 'FailureTarget', type];
  const conditions = types.map((each) => ({ type: each, status: 'True' }));
  const status = { conditions, startTime: now, ...(type === 'Complete' && { completionTime: now }) };
  await stack.patch(await stack.get(Job, jobName(name, start)), { status }, { status: true });
  await stack.settle();
}

beforeAll(async () => {
  stack = await startStack({ functions: ['examples/functions/cron-job.ts'] });
  first = Math.floor((Date.now() + HOUR / 2) / 60_000) * 60_000;
  await stack.apply(
    cronJob('allow', { successfulJobsHistoryLimit: 1, failedJobsHistoryLimit: 0 }),
    cronJob('forbid', { concurrencyPolicy: 'Forbid' }),
    cronJob('replace', { concurrencyPolicy: 'Replace' }),
    cronJob('punctual', { startingDeadlineSeconds: 900 }),
  );
  await stack.settle();
});
afterAll(() => stack?.stop());

test('a Job starts at its time, once, and the status shows it', async () => {
  expect(await stack.list(Job)).toEqual([]);
  await goToStart(0);
  expect((await stack.get(Job, jobName('allow', 0))).spec.template.spec).toMatchObject(POD);
  expect(await statusOf('allow')).toMatchObject({
    active: [jobName('allow', 0)],
    lastScheduleTime: new Date(first).toISOString(),
  });
  await stack.assertIdempotent();
});

test('the concurrency policy decides what happens to a start while a Job is active', async () => {
  await goToStart(1);
  expect(await Promise.all(['allow', 'forbid', 'replace'].map(startsOf))).toEqual([[0, 1], [0], [1]]);
  expect((await statusOf('replace')).active).toEqual([jobName('replace', 1)]);
  await end('forbid', 0, 'Complete');
  expect(await startsOf('forbid')).toEqual([0, 1]);
});

test('suspending keeps the active Jobs, and resuming makes up for the last missed start only', async () => {
  await change('allow', { suspend: true });
  await goToStart(3.5);
  expect(await startsOf('allow')).toEqual([0, 1]);
  await change('allow', { suspend: false });
  expect(await startsOf('allow')).toEqual([0, 1, 3]);
});

test('a start that is past its deadline is left out', async () => {
  expect(await startsOf('punctual')).toEqual([0, 1]);
});

test('the history is trimmed, and a start whose Job is gone is not made again', async () => {
  await end('allow', 0, 'Complete');
  await end('allow', 1, 'Complete');
  await end('allow', 3, 'Failed');
  expect(await startsOf('allow')).toEqual([1]);
  expect((await statusOf('allow')).active).toEqual([]);
  await stack.assertIdempotent();
});

test('too many missed starts are reported, and a deadline mends that', async () => {
  await stack.advanceClock(new Date(first + 200 * HOUR));
  await stack.waitForCondition(cronJob('allow'), 'Ready', { status: 'False', reason: 'TooManyMissedStarts' });
  await stack.patch(cronJob('allow'), { spec: { startingDeadlineSeconds: 900 } });
  await stack.waitForCondition(cronJob('allow'), 'Ready');
  expect(await startsOf('allow')).toEqual([1, 200]);
});

test('a schedule that is not valid is reported', async () => {
  await stack.apply(cronJob('vague', { schedule: 'now and then' }));
  await stack.waitForCondition(cronJob('vague'), 'Ready', { status: 'False', reason: 'InvalidSchedule' });
});
