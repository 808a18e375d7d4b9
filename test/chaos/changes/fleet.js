// MemberClusters, and the Propagations that select them.
import { parse } from 'yaml';
import { create, ignoreConflict, list, pathOf, valueOf } from '../hub.js';
import { seeded } from '../random.js';

const LOCAL = { namespace: 'fleet', name: 'local' };
const PLANS = ['gold', 'basic'];

const secretOf = ({ namespace, name }) => ({ namespace, name: `${name}-kubeconfig` });

function kubeconfigOf(testbed, { proxy }, random) {
  return { stringData: { value: `# ${JSON.stringify(testbed.newSecretValue(random))}\n${proxy.kubeconfig}` } };
}

/** Adds a kubeconfig's private key to the values that must not leak. */
function trackPrivateKey(testbed, kubeconfig) {
  const pem = Buffer.from(parse(kubeconfig).users[0].user['client-key-data'], 'base64').toString();
  // The first line of the body is mostly the same in every key.
  const line = pem.split('\n')[2];
  testbed.secrets.add(line).add(parse(kubeconfig).users[0].user['client-key-data'].slice(120, 200));
}

export async function importMember(testbed, member, random) {
  const { hub } = testbed;
  await create(hub, 'namespaces', { name: member.place.namespace }).catch(ignoreConflict);
  const steps = [
    () => create(hub, 'secrets', secretOf(member.place), kubeconfigOf(testbed, member, random)),
    async () => {
      const labels = { member: member.name, plan: random.pick(PLANS) };
      const cluster = await create(hub, 'memberclusters', { ...member.place, labels }, { spec: { imported: {} } });
      for (const absence of testbed.absences.filter((each) => each.member === member.name))
        absence.until = Math.min(absence.until, Date.now());
      return cluster;
    },
  ];
  let made;
  for (const step of random.shuffled(steps)) made = (await step().catch(ignoreConflict)) ?? made;
  return made;
}

/** Deletes a member's MemberCluster, or the namespace that has it. */
function deleteMember({ hub, absences }, { name }, path) {
  absences.push({ member: name, from: Date.now(), until: Infinity });
  return hub.delete(path);
}

export async function setUp(testbed) {
  for (const member of testbed.members) {
    trackPrivateKey(testbed, member.proxy.kubeconfig);
    await importMember(testbed, member, seeded(member.name));
  }
  const propagation = (name, clusterSelector) =>
    create(
      testbed.hub,
      'propagations',
      { name },
      { spec: { clusterSelector, namespaceSelector: { matchLabels: { tier: name } } } },
    );
  await propagation('all', {});
  await propagation('gold', { matchLabels: { plan: 'gold' } });
}

export async function tearDown({ hub }) {
  for (const { metadata } of await list(hub, 'memberclusters')) await hub.delete(pathOf('memberclusters', metadata));
}

export const changes = [
  {
    name: 'member imported',
    weight: 10,
    make: (testbed, random) => importMember(testbed, random.pick(testbed.members), random),
  },
  {
    name: 'member deleted',
    weight: 1,
    make(testbed, random) {
      const member = random.pick(testbed.members);
      return deleteMember(testbed, member, pathOf('memberclusters', member.place));
    },
  },
  {
    name: "member's namespace deleted",
    weight: 1,
    make(testbed) {
      const member = testbed.members.find(({ place }) => place.namespace === 'tenant');
      return deleteMember(testbed, member, pathOf('namespaces', { name: 'tenant' }));
    },
  },
  {
    name: 'member relabelled',
    weight: 3,
    make({ hub, members, agentMember }, random) {
      const place = random.pick([LOCAL, agentMember.place, ...members.map((member) => member.place)]);
      return hub.patch(pathOf('memberclusters', place), {
        metadata: { labels: { plan: random.pick(PLANS), note: random.word() } },
      });
    },
  },
  {
    name: "member's kubeconfig replaced",
    weight: 2,
    make(testbed, random) {
      const member = random.pick(testbed.members);
      return testbed.hub.patch(pathOf('secrets', secretOf(member.place)), kubeconfigOf(testbed, member, random));
    },
  },
  {
    name: 'local member made',
    weight: 4,
    async make(testbed) {
      const secret = await testbed.hub.get(pathOf('secrets', secretOf(LOCAL)));
      if (secret) trackPrivateKey(testbed, valueOf(secret));
      return create(testbed.hub, 'memberclusters', LOCAL, { spec: { local: {} } });
    },
  },
  { name: 'local member deleted', weight: 1, make: ({ hub }) => hub.delete(pathOf('memberclusters', LOCAL)) },
  {
    name: "local member's kubeconfig deleted",
    weight: 1,
    make: ({ hub }) => hub.delete(pathOf('secrets', secretOf(LOCAL))),
  },
  {
    name: 'Propagation edited',
    weight: 1,
    make: ({ hub }, random) =>
      hub.patch(pathOf('propagations', { name: 'gold' }), {
        spec: { clusterSelector: { matchLabels: { plan: random.pick(PLANS) } } },
      }),
  },
];
