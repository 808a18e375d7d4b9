// What Knative does to a user's function: it scales it, and moves it between revisions.
import { configMaps } from '../../../support/fleet.js';
import { until } from '../../../support/until.js';
import { SYSTEM } from '../install.js';
import { conditionAt, patiently } from '../workloads.js';
import { atZero, deploy, FIRST, replicasOf, SECOND } from './install.js';

const pathOf = (kind, name = '') =>
  `/apis/example.com/v1/namespaces/default/${kind.toLowerCase()}s${name && `/${name}`}`;
const create = (api, kind, name, spec, labels) =>
  api.post(pathOf(kind), { apiVersion: 'example.com/v1', kind, metadata: { name, labels }, spec });

const CALLS_PER_REPLICA = 6;
/** With these, a few calls are enough for a second replica, and Knative reacts within seconds. */
export const NAP_SCALING = {
  'autoscaling.knative.dev/target': String(CALLS_PER_REPLICA),
  'autoscaling.knative.dev/target-utilization-percentage': '100',
  'autoscaling.knative.dev/window': '10s',
  'autoscaling.knative.dev/max-scale': '2',
};

export async function scaleOutAndIn(lab) {
  const { api } = lab.clusters.hub;
  const pods = `/api/v1/namespaces/${SYSTEM}/pods`;
  const readyReplicas = async () =>
    (await replicasOf(lab, 'nap'))
      .filter(({ status }) => status.conditions?.some((each) => each.type === 'Ready' && each.status === 'True'))
      .map(({ metadata }) => metadata.name);
  /** The pod of each run that has started on a Nap. */
  const startsOf = async (name) => {
    const selector = `involvedObject.name=${name},reason=Started`;
    const { items } = await api.get(`/api/v1/namespaces/default/events?fieldSelector=${selector}`);
    return items.map(({ message }) => message.split(' ')[0]);
  };

  for (let number = 0; number < 2 * CALLS_PER_REPLICA; number++)
    await create(api, 'Nap', `load-${number}`, { seconds: 10, repeat: true }, { role: 'load' });
  const twoReplicas = () => patiently(async () => (await readyReplicas()).length === 2);

  // Knative picks the replica for each call and the one to stop, so both need a long run.
  const long = new Map();
  while (new Set(long.values()).size < 2 && long.size < CALLS_PER_REPLICA - 1) {
    await twoReplicas();
    const name = `long-${long.size}`;
    await create(api, 'Nap', name, { seconds: 120 });
    long.set(name, await patiently(async () => (await startsOf(name))[0]));
  }
  const replicas = [...new Set(long.values())];
  expect(replicas).toHaveLength(2);

  await api.delete(`${pathOf('Nap')}?labelSelector=role=load`);
  await patiently(async () => expect(await readyReplicas()).toHaveLength(1));
  const [staying] = await readyReplicas();
  const log = `${pods}/${replicas.find((name) => name !== staying)}/log?container=clusterbus`;
  await patiently(async () => expect(await api.get(log)).toContain('finishing the runs under way'));

  for (const [name, pod] of long) {
    await patiently(async () => expect(await conditionAt(api, pathOf('Nap', name))).toMatchObject({ status: 'True' }));
    expect(await startsOf(name)).toEqual([pod]);
  }
}

export async function reviseAndRollBack(lab) {
  const { api } = lab.clusters.hub;
  const names = ['gold', 'silver'];
  const allHave = async (edition) => {
    const wanted = names.map((text) => ({ text, edition }));
    const written = () => Promise.all(names.map(async (name) => (await api.get(configMaps('default', name)))?.data));
    await patiently(async () => expect(await written()).toEqual(wanted));
  };
  for (const name of names) await create(api, 'Badge', name, { text: name });
  await allHave(undefined);
  await deploy(lab, 'badge.ts', SECOND);
  await allHave('second');
  await deploy(lab, 'badge.ts', FIRST);
  await allHave(undefined);
}

export async function workFromZero(lab) {
  const { api } = lab.clusters.hub;
  await atZero(lab, 'badge');
  const began = performance.now();
  await create(api, 'Badge', 'bronze', { text: 'bronze' });
  await until(async () => (await conditionAt(api, pathOf('Badge', 'bronze')))?.status === 'True', { timeout: 120_000 });
  process.stderr.write(`From zero to a finished run took ${((performance.now() - began) / 1000).toFixed(1)} s.\n`);
  expect((await api.get(configMaps('default', 'bronze'))).data).toEqual({ text: 'bronze' });
}
