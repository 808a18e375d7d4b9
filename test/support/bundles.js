import { joinAgent } from './agents.js';
import { conditionOf, declareMember, MEMBERS } from './tasks.js';
import { until } from './until.js';

const API = '/apis/clusterbus.io/v1alpha1';
export const BUNDLES = `${API}/fleetbundles`;
export const CONTENTS = `${API}/bundlecontents`;
export const REVISIONS = `${API}/bundlerevisions`;
export const ROLLOUTS = `${API}/bundlerollouts`;

export const configMap = (namespace, name, data = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace },
  data,
});

/** A FleetBundle of these objects, for the members in `default`. `secrets` and `rules` go into its template. */
export function fleetBundle(name, objects, { manifests = [], secrets, rules, ...spec } = {}) {
  const template = { manifests: [...objects.map((object) => ({ object })), ...manifests], secrets, rules };
  return {
    apiVersion: 'clusterbus.io/v1alpha1',
    kind: 'FleetBundle',
    metadata: { name },
    spec: { clusterNamespaces: ['default'], template, ...spec },
  };
}

/**
 * Starts the roles, and real members that have the rights for bundles: those named in `pushed`, and those in `dialled`
 * with an agent. Each has the label `name`. What it gives acts on the hub, and checks all members.
 */
export function useBundles(stack, options = {}) {
  const { pushed = ['pushed'], dialled = [], functions = ['bundles'] } = options;
  const { startMember = (name) => stack.startMember(name) } = options;
  const fleet = {
    /** `{ name, api, … }`, as `startMember` gives them. */
    members: [],
    /** `watcher`, `worker`, `courier`, and each agent under its member's name. */
    roles: {},
    start(...names) {
      for (const name of names) fleet.roles[name] = stack.role(name === 'worker' ? [name, ...functions] : [name]);
    },
    each: (action) => Promise.all(fleet.members.map(action)),
    patchMembers: (patch) => fleet.each(({ name }) => stack.hub.patch(`${MEMBERS}/${name}`, patch)),

    /** Takes the arguments of `fleetBundle`. */
    apply: (name, objects, spec) => stack.hub.apply(`${BUNDLES}/${name}`, fleetBundle(name, objects, spec)),
    get: (name) => stack.hub.get(`${BUNDLES}/${name}`),
    delete: (name) => stack.hub.delete(`${BUNDLES}/${name}`),
    gone: (name) => until(async () => !(await fleet.get(name))),
    /** Waits until the bundle's present generation is Ready, and gives the bundle. */
    ready: (name) =>
      until(async () => {
        const bundle = await fleet.get(name);
        const ready = bundle.status.conditions.find(({ type }) => type === 'Ready');
        expect(ready).toMatchObject({ status: 'True', observedGeneration: bundle.metadata.generation });
        return bundle;
      }),

    /** The bundle's entry in a member's `status.bundles`. */
    entry: async (member, name) =>
      (await stack.hub.get(`${MEMBERS}/${member}`)).status.bundles?.find((each) => each.name === name),
    /** Waits until the bundle's entry has these fields on each member, and gives the entries. */
    shows: (name, fields) =>
      fleet.each((member) =>
        until(async () => {
          const entry = await fleet.entry(member.name, name);
          expect(entry).toMatchObject(fields);
          return entry;
        }),
      ),
    /** Waits until each member's condition has these fields. */
    is: (type, fields) =>
      fleet.each(({ name }) => until(async () => expect(await conditionOf(stack, name, type)).toMatchObject(fields))),
    /** Waits until a namespace has exactly these ConfigMaps on each member. */
    holds: (namespace, names) =>
      fleet.each(({ api }) =>
        until(async () => {
          const { items } = await api.get(`/api/v1/namespaces/${namespace}/configmaps`);
          const found = items.map(({ metadata }) => metadata.name).filter((name) => name !== 'kube-root-ca.crt');
          expect(found).toEqual(names);
        }),
      ),
  };
  beforeAll(async () => {
    fleet.start('watcher', 'worker', 'courier');
    const start = async (name) => {
      const member = await startMember(name);
      if (pushed.includes(name)) await declareMember(stack, name, member.kubeconfig, { name });
      else
        fleet.roles[name] = await (
          await joinAgent(stack, member, name, { labels: { name }, flags: ['--bundles'] })
        ).start();
      return { ...member, name };
    };
    fleet.members.push(...(await Promise.all([...pushed, ...dialled].map(start))));
    await fleet.is('Ready', { status: 'True' });
  });
  return fleet;
}
