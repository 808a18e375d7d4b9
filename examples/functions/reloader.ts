// Restarts the pods of a Deployment when a ConfigMap or a Secret that they use changes.
// A Deployment asks for that with the annotation reloader.example.com/auto: "true".
import { ConfigMap, defineFunction, Deployment, Secret, skip, stableHash } from 'clusterbus';

const AUTO = 'reloader.example.com/auto';
/** On the Deployment: a line `KIND/NAME=HASH` for each source, as the last run saw it. */
const SEEN = 'reloader.example.com/seen';
/** On the pod template, where a new value starts a rollout. */
const RELOADED = 'reloader.example.com/reloaded';

function sourcesOf({ spec: { template } }: Deployment) {
  const { containers = [], initContainers = [], volumes = [] } = template.spec ?? {};
  const all = [...initContainers, ...containers];
  const wholes = all.flatMap(({ envFrom = [] }) => envFrom);
  const keys = all.flatMap(({ env = [] }) => env.flatMap(({ valueFrom }) => valueFrom ?? []));
  const projections = volumes.flatMap(({ projected }) => projected?.sources ?? []);
  const distinct = (names: (string | undefined)[]) => [...new Set(names.flatMap((name) => name || []))].sort();
  return {
    configMaps: distinct([
      ...wholes.map(({ configMapRef }) => configMapRef?.name),
      ...keys.map(({ configMapKeyRef }) => configMapKeyRef?.name),
      ...[...volumes, ...projections].map(({ configMap }) => configMap?.name),
    ]),
    secrets: distinct([
      ...wholes.map(({ secretRef }) => secretRef?.name),
      ...keys.map(({ secretKeyRef }) => secretKeyRef?.name),
      ...volumes.map(({ secret }) => secret?.secretName),
      ...projections.map(({ secret }) => secret?.name),
    ]),
  };
}

export default defineFunction({
  name: 'reloader',
  on: Deployment,
  // A change to an object that a run has read causes another run, so no `map` is needed.
  watches: [ConfigMap, Secret],
  permissions: [{ apiGroups: ['apps'], resources: ['deployments'], verbs: ['patch'] }],
  strict: true,
  async reconcile(deployment, ctx) {
    const { annotations = {}, resourceVersion } = deployment.metadata;
    if (annotations[AUTO] !== 'true') return skip('it does not ask for reloads');

    const before = new Map(annotations[SEEN]?.split('\n').map((line) => [line.split('=')[0], line.split('=')[1]]));
    const now = new Map<string, string>();
    // Pods could not start without a source that is gone, so it keeps its last hash until it is back.
    const see = (source: string, content: unknown) =>
      now.set(source, content ? stableHash(content) : (before.get(source) ?? 'absent'));
    const { configMaps, secrets } = sourcesOf(deployment);
    for (const name of configMaps) {
      const found = await ctx.get(ConfigMap, name);
      see(`ConfigMap/${name}`, found && [found.data ?? {}, found.binaryData ?? {}]);
    }
    for (const name of secrets) {
      const found = await ctx.get(Secret, name);
      // With the Secret's UID in the hash, someone who reads only Deployments cannot test guesses of a password.
      see(`Secret/${name}`, found && [found.metadata.uid, found.data ?? {}]);
    }

    const seen = [...now].map(([source, hash]) => `${source}=${hash}`).join('\n');
    if (seen === (annotations[SEEN] ?? '')) return undefined;
    // A source that is seen for the first time restarts nothing: the pods started with it.
    const changed = [...now.keys()].filter((source) => before.has(source) && before.get(source) !== now.get(source));
    const restart = { template: { metadata: { annotations: { [RELOADED]: stableHash([seen, resourceVersion]) } } } };
    await ctx.patch(Deployment, deployment, {
      metadata: { annotations: { [SEEN]: seen } },
      spec: changed.length > 0 ? restart : undefined,
    });
    if (changed.length > 0) await ctx.event('Normal', 'Reloaded', `${changed.join(', ')} changed`);
    return undefined;
  },
});
