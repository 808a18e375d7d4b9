// A release delivers workloads with all that the hub had filled in. Today's hub sends less, first to the release's
// agent and then to its own. Each test continues from the one before.
import { resolve } from 'node:path';
import { joinAgent } from '../../support/agents.js';
import { collectionOf, kindNamed, objectsIn, pathOf, scale } from '../../support/app-objects.js';
import { cleanEnv, launch, reportOnFailure } from '../../support/command.js';
import { NAMESPACES, propagation, PROPAGATIONS } from '../../support/fleet.js';
import { useStack } from '../../support/stack.js';
import { declareMember, namespace } from '../../support/tasks.js';
import { until } from '../../support/until.js';
import { describeReleases } from './build.js';
import { NAMES, reports, WAIT } from './fleet.js';
import { commandOf } from './package.js';

const ROLES = [['watcher'], ['courier'], ['worker', 'fan-out']];
const { object, deployment, job } = objectsIn('app');
const withImage = (image) => deployment('pinned', {}, { containers: [{ name: 'app', image }] });
const [unscaled, autoscaled, pinned, once] = [
  deployment('unscaled'),
  deployment('autoscaled'),
  withImage('app:1'),
  job('once'),
];
const service = object('Service', 'web', { spec: { type: 'NodePort', ports: [{ port: 80 }] } });
const ALL = [unscaled, autoscaled, pinned, once, service];

describeReleases((release) => {
  const processes = [];
  afterAll(() => Promise.all(processes.map(([, handle]) => handle.kill())));
  const stack = useStack({ propagation: false });
  const released = (args, env) => {
    const all = { ...cleanEnv(), ...stack.env, ...env };
    const handle = launch(process.execPath, [commandOf(release.dir), ...args], { env: all });
    processes.push([`released ${args.join(' ')}`, handle]);
    return handle;
  };
  let members, joined, agent, before;

  const startReleasedAgent = async () => {
    const { args, env } = await joined.command();
    agent = released(args, env);
  };
  const snapshot = () =>
    Promise.all(
      members.flatMap(({ api }) =>
        ALL.map(async (each) => {
          const { metadata, spec } = await api.get(pathOf(each));
          return { uid: metadata.uid, spec };
        }),
      ),
    );
  /** Has the objects applied to both members again. */
  async function resend(round, objects = ALL) {
    for (const each of objects) await stack.hub.patch(pathOf(each), { metadata: { labels: { round } } });
    for (const { api } of members)
      for (const each of objects)
        await until(async () => (await api.get(pathOf(each))).metadata.labels.round === round, WAIT);
  }

  beforeAll(async () => {
    reportOnFailure(processes);
    const roles = ROLES.map((args) => released(args));
    await stack.hub.post(NAMESPACES, namespace('app'));
    // The hub's pull policy stays `Always`, which a member would not choose for the later image.
    for (const each of [withImage('app:latest'), ...ALL]) await stack.hub.apply(pathOf(each), each);
    await scale(stack.hub, autoscaled, 4);
    const resources = ['Deployment', 'Job', 'Service'].map(kindNamed);
    await stack.hub.post(PROPAGATIONS, propagation('app', { clusterNamespaces: ['default'], resources, prune: 'All' }));
    members = await Promise.all(NAMES.map((name) => stack.startMember(name)));
    await declareMember(stack, 'pushed', members[0].kubeconfig);
    joined = await joinAgent(stack, members[1], 'dialled');
    await startReleasedAgent();
    await resend('released');
    for (const name of NAMES) await reports(stack, name, 'Synced');
    await Promise.all([...roles, agent].map((each) => each.stop()));
    for (const { api } of members) await scale(api, unscaled, 7);
    before = await snapshot();
  }, 180_000);

  test("today's hub resets and recreates nothing, through its courier or the release's agent", async () => {
    expect(before[1].spec.replicas).toBe(4);
    expect(before[2].spec.template.spec.containers[0].imagePullPolicy).toBe('Always');
    for (const args of ROLES) stack.role(args);
    await startReleasedAgent();
    await resend('hub');
    for (const name of NAMES) await reports(stack, name, 'Synced');
    const unknown = { status: 'Unknown', message: expect.stringContaining('too old to judge health') };
    await reports(stack, 'dialled', 'WorkloadsHealthy', unknown);
    await reports(stack, 'pushed', 'WorkloadsHealthy', { status: 'False', reason: 'Progressing' });
    expect(await snapshot()).toEqual(before);
  });

  test("ctx.member is refused for the release's agent, with the command that upgrades it", async () => {
    const worker = stack.role(['worker', resolve('test/fixtures/inquirer.js')]);
    const questions = '/api/v1/namespaces/default/configmaps';
    const data = { read: JSON.stringify({ member: 'dialled', kind: { apiVersion: 'v1', kind: 'Node' } }) };
    const refusal = {
      code: 501,
      reason: 'TooOld',
      message: expect.stringContaining('clusterbus join default/dialled'),
    };
    // A read may fail for another cause at first, such as a courier that has yet to see the registration.
    await until(async () => {
      const question = { metadata: { generateName: 'question-', labels: { ask: 'true' } }, data };
      const { name } = (await stack.hub.post(questions, question)).metadata;
      const answer = async () => (await stack.hub.get(`${questions}/${name}`)).metadata.annotations?.answer;
      expect(JSON.parse(await until(answer, WAIT))).toEqual(refusal);
    }, WAIT);
    await worker.stop();
  });

  test("a rule that the release's agent would ignore makes its member not Synced, until today's agent runs", async () => {
    const rules = [{ target: { kind: 'Deployment' }, drift: 'Exact' }];
    await stack.hub.patch(`${PROPAGATIONS}/app`, { spec: { rules } });
    await reports(stack, 'dialled', 'Synced', { status: 'False', message: expect.stringContaining('too old') });
    await agent.stop();
    await joined.start();
    for (const name of NAMES) await reports(stack, name, 'Synced');
    await reports(stack, 'dialled', 'WorkloadsHealthy', { status: 'False', reason: 'Progressing' });
    await resend('agent');
    expect(await snapshot()).toEqual(before);
  });

  test('its Job does not run again once it has finished and gone', async () => {
    const [startTime, types] = ['2026-01-01T00:00:00Z', ['SuccessCriteriaMet', 'Complete']];
    const conditions = types.map((type) => ({ type, status: 'True' }));
    for (const { api } of members) {
      await api.patch(`${pathOf(once)}/status`, { status: { startTime, completionTime: startTime, conditions } });
      await api.delete(pathOf(once), { propagationPolicy: 'Background' });
    }
    // A member takes its tasks in order, so the edit of the Job has been handled once a later Job is there.
    await stack.hub.patch(pathOf(once), { metadata: { labels: { round: 'gone' } } });
    await stack.hub.apply(pathOf(job('probe')), job('probe'));
    for (const { api } of members) {
      await until(() => api.get(pathOf(job('probe'))), WAIT);
      expect((await api.get(collectionOf(once))).items.map(({ metadata }) => metadata.name)).toEqual(['probe']);
    }
  });
});
