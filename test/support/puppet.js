import { fileURLToPath } from 'node:url';
import { crdOf } from '../../dist/src/api/crds.js';
import { Widget } from '../fixtures/widget.js';
import { until } from './until.js';

export const PUPPET = fileURLToPath(new URL('../fixtures/puppet.js', import.meta.url));
export const widgetCrd = crdOf(Widget);

export const widgets = (namespace = 'default') => `/apis/test.clusterbus.io/v1/namespaces/${namespace}/widgets`;
export const configMaps = (namespace = 'default') => `/api/v1/namespaces/${namespace}/configmaps`;
export const secrets = (namespace = 'default') => `/api/v1/namespaces/${namespace}/secrets`;

/** Drives Widgets on a stack, and reads what the workers of test/fixtures/puppet.js did with them. */
export function puppetry(stack) {
  const workers = [];
  let probes = 0;
  const lines = () =>
    workers
      .flatMap(({ stdout }) =>
        stdout
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line)),
      )
      .sort((a, b) => a.at - b.at);
  const self = {
    workers,
    lines,
    /** `definition` overrides fields of the function's. */
    worker({ definition, env, args = [] } = {}) {
      workers.push(stack.role(['worker', PUPPET, ...args], { PUPPET: JSON.stringify(definition ?? {}), ...env }));
      return workers.at(-1);
    },
    create: (name, spec = {}, namespace = 'default', metadata = {}) =>
      stack.hub.post(widgets(namespace), {
        apiVersion: Widget.apiVersion,
        kind: 'Widget',
        metadata: { name, ...metadata },
        spec,
      }),
    get: (name, namespace) => stack.hub.get(`${widgets(namespace)}/${name}`),
    patch: (name, patch, namespace) => stack.hub.patch(`${widgets(namespace)}/${name}`, patch),
    delete: (name, namespace) => stack.hub.delete(`${widgets(namespace)}/${name}`),
    /** The runs that have begun on a Widget. */
    runs: (name, phase = 'reconcile') =>
      lines().filter((line) => line.name === name && line.phase === phase && line.what === 'start'),
    echoed: (name, echo, options) => until(async () => (await self.get(name)).status?.echo === echo, options),
    /** The Kubernetes Events about a Widget, in the order in which they were last recorded. */
    events: async (name, namespace = 'default') =>
      (
        await stack.hub.get(`/api/v1/namespaces/${namespace}/events?fieldSelector=involvedObject.name=${name}`)
      ).items.sort((a, b) => a.metadata.resourceVersion - b.metadata.resourceVersion),
    /** Sends two changes, one after the other, all the way through. Whatever was due before has then had its turn. */
    async settle() {
      const name = `probe-${++probes}`;
      await self.create(name, { echo: 'first', children: { [name]: {} } });
      await self.echoed(name, 'first');
      await stack.hub.delete(`${configMaps()}/${name}`);
      await until(() => stack.hub.get(`${configMaps()}/${name}`));
    },
  };
  return self;
}
