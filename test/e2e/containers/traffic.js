import { setTimeout as sleep } from 'node:timers/promises';
import { configMaps } from '../../support/fleet.js';
import { until } from '../../support/until.js';

const PACE = 1000;

const contents = async (api, namespace) =>
  (await api.get(configMaps(namespace))).items
    .filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt')
    .map(({ metadata, data }) => [metadata.name, data]);

/** Waits until each member has just the ConfigMaps that the hub has in a namespace. */
export async function converged({ hub, members, namespace }) {
  const wanted = await contents(hub, namespace);
  for (const member of members)
    await until(async () => expect(await contents(member, namespace)).toEqual(wanted), {
      timeout: 120_000,
      interval: 500,
    });
}

/**
 * Runs `action` while ConfigMaps are created and changed on the hub, and then checks that the members have every
 * change. `route` is `{ hub, members, namespace }`, with REST clients.
 */
export async function underTraffic(route, prefix, action) {
  const { hub, members, namespace } = route;
  const write = (name, number) =>
    hub.apply(configMaps(namespace, name), {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name },
      data: { number: String(number) },
    });
  let going = true;
  const writing = (async () => {
    for (let number = 0; going; number++, await sleep(PACE))
      await Promise.all([write(`${prefix}-${number}`, number), write(`${prefix}-latest`, number)]);
  })();
  const acting = (async () => {
    for (const member of members) await until(() => member.get(configMaps(namespace, `${prefix}-0`)));
    await action();
  })();
  await Promise.all([writing, acting.finally(() => (going = false))]);
  await converged(route);
  process.stderr.write(`The longest delay during "${prefix}" was ${await longestDelay(route, prefix)} s.\n`);
}

async function longestDelay({ hub, members, namespace }, prefix) {
  const createdIn = async (api) =>
    (await api.get(configMaps(namespace))).items
      .filter(({ metadata }) => metadata.name.startsWith(prefix))
      .map(({ metadata }) => Date.parse(metadata.creationTimestamp) / 1000);
  const [sent, ...arrivals] = await Promise.all([hub, ...members].map(createdIn));
  return Math.max(...arrivals.flatMap((times) => times.map((time, index) => time - sent[index])));
}
