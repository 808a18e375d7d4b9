import { join as joinPath } from 'node:path';
import { Namespace } from '../../src/api/core.js';
import { MemberCluster } from '../../src/api/member-cluster.js';
import { layoutOf } from '../../src/dev/folder/layout.js';
import { findPrograms, STACK_PROGRAMS } from '../../src/dev/programs/programs.js';
import { Cluster } from '../../src/dev/servers/cluster.js';
import { sleep } from '../../src/platform/async/time.js';
import { parseTenantKubeconfig } from '../../src/platform/auth/tenant-kubeconfig.js';
import { Kube } from '../../src/platform/kube/kube.js';
import { digest } from '../../src/platform/text/json.js';
import { countApi } from '../api-counts.js';
import { type Benchmark, OURS, type Outcome, type Trial } from '../benchmark.js';
import { settle } from '../child.js';
import { createAll } from '../fleet.js';
import { Answers } from '../members/answers.js';
import { addMember, AFTERMATH, isSynced, namespaceOf, selectorOf, startFanOut } from '../members/fan-out.js';
import { simulate } from '../members/simulated.js';
import type { Rig } from '../rig.js';
import { sum } from '../statistics.js';
import { until } from '../until.js';

const TIME = 'time (s)';
const SERIAL = 'one-by-one';

async function openMember({ stack, signal }: Rig, name: string): Promise<Cluster> {
  const programs = await findPrograms(STACK_PROGRAMS, { signal, say: () => undefined });
  return Cluster.open({ dir: joinPath(layoutOf(stack.dir).members, name), name, programs, disposable: true });
}

async function postOneByOne({ hub, signal }: Rig, member: Kube, tag: string): Promise<void> {
  for (const { apiVersion, kind, metadata } of await hub.list(Namespace, { selector: selectorOf(tag), signal })) {
    const copy = { apiVersion, kind, metadata: { name: metadata.name, labels: metadata.labels } };
    await member.create(copy, { signal });
  }
}

/** Returns a function that imports a member, and resolves once it is `Synced` and has answered `size` objects. */
async function importer(rig: Rig, size: number): Promise<(name: string, kubeconfig: string) => Promise<void>> {
  const { hub, signal } = rig;
  const answers = await Answers.listen(rig);
  let version = '';
  for await (const { resourceVersion } of hub.pages(MemberCluster, { signal })) version = resourceVersion;
  return async (name, kubeconfig) => {
    await addMember(rig, name, kubeconfig);
    const deadline = performance.now() + 120_000;
    const heard = (): void => {
      if (performance.now() > deadline) throw new Error('the member was not synced in 120 s');
    };
    for await (const changes of hub.watch<MemberCluster>(MemberCluster, version, { signal, onResponse: heard })) {
      version = changes.at(-1)?.object.metadata.resourceVersion ?? version;
      if (changes.some(({ object }) => object.metadata.name === name && isSynced(object))) break;
    }
    await until(`${name} has answered ${size} objects`, () => answers.confirmedBy(name) >= size, signal);
  };
}

async function run({ side, size, small, rig: open }: Trial): Promise<Outcome> {
  const rig = await open({ reuse: small });
  const tag = `join-${side}-${Date.now()}`;
  const cluster = await openMember(rig, tag);
  rig.defer(() => Promise.all([cluster.apiServer.kill(), cluster.etcd.kill()]));
  await cluster.startApi(rig.signal);
  await createAll(rig, size, (index) => namespaceOf(tag, index));
  const roles = side === OURS ? Object.values(await startFanOut(rig, tag)) : [];
  // The other side runs in the driver, which has just made as many creates. This gives our side the same warm-up.
  const fill = side === OURS ? await importer(rig, size) : undefined;
  if (fill) await fill('warm-up', (await simulate(rig, 1)).kubeconfigs[0] ?? '');
  if (!small) await sleep(AFTERMATH, rig.signal);
  await settle(roles, rig.signal);
  const connect = (): Kube => new Kube(parseTenantKubeconfig(cluster.kubeconfig));
  const [member, observer] = [connect(), connect()];
  rig.defer(() => [member, observer].map((each) => each.close()));
  const counts = countApi(observer);
  const requests = async (): Promise<number> => sum(Object.values((await counts()).requests));

  const before = await requests();
  const [time, cost] = await rig.profiled('timed', async () => {
    const metered = await rig.meter();
    const began = performance.now();
    await (fill ? fill('member', cluster.kubeconfig) : postOneByOne(rig, member, tag));
    return [(performance.now() - began) / 1000, await metered()] as const;
  });
  const after = await requests();

  const held = await observer.list(Namespace, { selector: selectorOf(tag) });
  const result = {
    namespaces: held.length,
    digest: digest(held.map(({ metadata }) => metadata.name.slice(tag.length))),
  };
  return { figures: { [TIME]: time, 'at the member (requests)': after - before }, result, cost };
}

export const join: Benchmark = {
  name: 'join',
  method: (size) =>
    `The hub has ${size.toLocaleString('en-US')} namespaces, and a real member has none. For clusterbus, which serves one member already with every built-in function running, the clock runs ` +
    'from importing the member until it has answered them all and is `Synced`. The other side, which runs in ' +
    'the driver, lists them and posts one after another over one connection.',
  sides: [OURS, SERIAL],
  size: { full: 1000, small: 20 },
  rows: [
    {
      title: 'Namespaces to a new member, against one POST after another',
      of: { figure: TIME },
      against: { figure: TIME, side: SERIAL },
      speedup: true,
      must: { atLeast: 1.5 },
      aim: { atLeast: 2.5 },
    },
  ],
  run,
};
