import { joinAgent } from './agents.js';
import { conditionOf, declareMember, MEMBERS, namespace } from './tasks.js';
import { until } from './until.js';

export const NAMESPACES = '/api/v1/namespaces';
export const PROPAGATIONS = '/apis/clusterbus.io/v1alpha1/propagations';
export const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
export const GIZMO = { apiVersion: 'example.com/v1', kind: 'Gizmo' };
export const CONFIG_MAPS = { apiVersion: 'v1', kind: 'ConfigMap' };
export const RELEASE = 'clusterbus.io/release-deletions';

export const configMaps = (home, name = '') => `${NAMESPACES}/${home}/configmaps${name && `/${name}`}`;
/** Less than the 30 s after which `fan-out` looks again by itself. */
export const soon = (check) => until(check, { timeout: 25_000 });
/** For a deletion after the bus was emptied, which first waits out a quarantine of up to 14 s. */
export const afterQuarantine = (check) => until(check, { timeout: 40_000 });

export const propagation = (name, spec) => ({
  apiVersion: 'clusterbus.io/v1alpha1',
  kind: 'Propagation',
  metadata: { name },
  spec,
});

/** A CRD of the group example.com that takes any object. */
export function looseCrd(kind) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.example.com` },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
}

/**
 * Starts the roles, a pushed member, and one that dials in with the rights for `resources`.
 * What it gives acts on the hub, and checks both members.
 */
export function useFleet(stack, resources = [CONFIG_MAPS]) {
  let joined;
  const fleet = {
    /** `{ name, api, … }`, as `startMember` gives them. */
    members: [],
    roles: {},
    start(...names) {
      const commands = { watcher: ['watcher'], worker: ['worker', 'fan-out'], courier: ['courier'] };
      for (const name of names) fleet.roles[name] = stack.role(commands[name]);
    },
    each: (action) => Promise.all(fleet.members.map(action)),
    /** Stops whatever carries out the members' tasks. */
    stopExecutors: () => Promise.all([fleet.roles.agent.stop(), fleet.roles.courier.stop()]),
    async startExecutors() {
      fleet.start('courier');
      fleet.roles.agent = await joined.start();
    },

    /** A Propagation of the ConfigMaps in the namespaces labelled `case: <home>`. */
    propagate(name, home, spec) {
      const defaults = { clusterNamespaces: ['default'], namespaceSelector: { matchLabels: { case: home } } };
      const manifest = propagation(name, { ...defaults, resources: [CONFIG_MAPS], ...spec });
      return stack.hub.apply(`${PROPAGATIONS}/${name}`, manifest);
    },
    async add(home, ...names) {
      await stack.hub.apply(`${NAMESPACES}/${home}`, namespace(home, { labels: { case: home } }));
      for (const name of names) await stack.hub.post(configMaps(home), { metadata: { name }, data: { from: 'hub' } });
    },
    async remove(home, ...names) {
      for (const name of names) await stack.hub.delete(configMaps(home, name));
    },
    holds: (home, names) =>
      fleet.each(({ api }) =>
        soon(async () => {
          const { items } = await api.get(configMaps(home));
          expect(items.map(({ metadata }) => metadata.name).filter((name) => name !== 'kube-root-ca.crt')).toEqual(
            names,
          );
        }),
      ),
    is: (type, fields) =>
      fleet.each(({ name }) => soon(async () => expect(await conditionOf(stack, name, type)).toMatchObject(fields))),
    /** Waits until the Propagation's present generation is synced everywhere. */
    synced: (name) =>
      soon(async () => {
        const { metadata, status } = await stack.hub.get(`${PROPAGATIONS}/${name}`);
        expect(status.conditions[0]).toMatchObject({ status: 'True', observedGeneration: metadata.generation });
      }),
    held: (reason, count) =>
      fleet.is('DeletionsHeld', { status: 'True', reason, message: expect.stringMatching(`^${count} deletion`) }),
    tokens: () =>
      fleet.each(async ({ name }) => /=(\w+)"/.exec((await conditionOf(stack, name, 'DeletionsHeld')).message)[1]),
    async release(given) {
      const tokens = given ?? (await fleet.tokens());
      const annotated = (index) => ({ metadata: { annotations: { [RELEASE]: tokens[index] } } });
      await fleet.each(({ name }, index) => stack.hub.patch(`${MEMBERS}/${name}`, annotated(index)));
      await fleet.each(({ name }) =>
        soon(async () => !(await stack.hub.get(`${MEMBERS}/${name}`)).metadata.annotations?.[RELEASE]),
      );
    },
  };
  beforeAll(async () => {
    fleet.start('watcher', 'worker', 'courier');
    const [pushed, dialled] = await Promise.all(['pushed', 'dialled'].map((name) => stack.startMember(name)));
    await fleet.propagate('rights', 'none', { resources });
    joined = await joinAgent(stack, dialled, 'dialled');
    await stack.hub.delete(`${PROPAGATIONS}/rights`);
    fleet.roles.agent = await joined.start();
    // Until the worker has seen that Propagation go, it would select the next member too.
    await soon(async () => (await conditionOf(stack, 'dialled', 'Synced'))?.reason === 'NotSelected');
    await declareMember(stack, 'pushed', pushed.kubeconfig);
    fleet.members.push({ ...pushed, name: 'pushed' }, { ...dialled, name: 'dialled' });
    await fleet.is('Ready', { status: 'True' });
  });
  return fleet;
}
