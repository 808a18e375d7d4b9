// The forms that take the kind first refuse what is wrong, and nothing else.
import {
  type BodyOf,
  ConfigMap,
  type Context,
  defineFunction,
  defineKind,
  Deployment,
  Job,
  MemberCluster,
  Secret,
  Service,
  StatefulSet,
  watching,
} from 'clusterbus';
import { z } from 'zod';

const spec = z.object({
  size: z.int().default(1),
  source: z.union([z.object({ git: z.string() }), z.object({ image: z.string() })]),
  values: z.unknown().optional(),
});
const Team = defineKind({ apiVersion: 'example.com/v1', kind: 'Team', spec, status: z.object({ seats: z.int() }) });
const Twin = defineKind({ apiVersion: 'example.com/v1', kind: 'Twin', spec });
const Untyped = defineKind({ apiVersion: 'example.com/v1', kind: 'Untyped' });
const KnativeService = defineKind({ apiVersion: 'serving.knative.dev/v1', kind: 'Service' });
const metadata = { name: 'web' };

const anyKind = (ctx: Context<MemberCluster>) => ctx.apply(Job, { metadata });
const oneKind = (ctx: Context<MemberCluster, 'Deployment.apps'>) => ctx.apply(Deployment, { metadata });

defineFunction({
  name: 'fields',
  on: MemberCluster,
  owns: [ConfigMap, Deployment, Secret, Team, Untyped],
  async reconcile(cluster, ctx) {
    const containers = [{ name: 'web', image: 'nginx', ports: [{ containerPort: 80 }] }, { name: 'log' }];
    const body: BodyOf<typeof Deployment> = { metadata, spec: { template: { spec: { containers } } } };
    await ctx.apply(Deployment, body, { owned: false });
    await ctx.apply(Deployment, { metadata, spec: { replicas: undefined, template: { spec: { containers } } } });
    await ctx.apply(ConfigMap, { metadata: { ...metadata, labels: cluster.metadata.labels }, data: { any: 'key' } });
    await ctx.apply(Secret, { metadata, stringData: { password: 'text' } });
    await ctx.apply(Team, { metadata, spec: { source: { git: 'url' }, values: { any: [{ thing: 1 }] } } });
    await ctx.apply(Untyped, { metadata, spec: { any: 'thing' } });
    const read = await ctx.get(Deployment, 'web');
    if (read) await ctx.apply(Deployment, { metadata, spec: read.spec });
    await ctx.apply((await ctx.discover(Team)) ?? Team, { metadata });
    await anyKind(ctx);
    await oneKind(ctx);

    // @ts-expect-error misspelt at the top
    await ctx.apply(ConfigMap, { metadata, date: {} });
    // @ts-expect-error misspelt in the metadata
    await ctx.apply(ConfigMap, { metadata: { name: 'web', lables: {} } });
    // @ts-expect-error misspelt beside a right one
    await ctx.apply(Deployment, { metadata, spec: { paused: true, replica: 1 } });
    // @ts-expect-error misspelt in a list
    await ctx.apply(Deployment, { metadata, spec: { template: { spec: { containers: [{ name: '', imag: '' }] } } } });
    const misspelt = [{ name: 'log' }, { name: 'web', imag: 'nginx' }];
    // @ts-expect-error misspelt in a variable
    await ctx.apply(Deployment, { metadata, spec: { template: { spec: { containers: misspelt } } } });
    // @ts-expect-error misspelt in a spread
    await ctx.apply(Deployment, { metadata, spec: { paused: true, ...{ replica: 1 } } });
    // @ts-expect-error misspelt in a kind of one's own
    await ctx.apply(Team, { metadata, spec: { source: { git: '', branch: '' } } });
    // @ts-expect-error of the wrong type
    await ctx.apply(Deployment, { metadata, spec: { replicas: '1' } });
    // @ts-expect-error without a name
    await ctx.apply(ConfigMap, { metadata: {} });
    // @ts-expect-error an apply cannot write the status
    await ctx.apply(Deployment, { metadata, status: { replicas: 1 } });

    const patched = await ctx.patch(Deployment, { metadata }, { spec: { replicas: 0, paused: null } });
    patched.spec.replicas satisfies number | undefined;
    await ctx.patch(Deployment, patched, { metadata: { labels: { gone: null }, resourceVersion: '1' } });
    await ctx.patch(Untyped, { metadata }, { spec: { any: null } });
    // @ts-expect-error a misspelt field
    await ctx.patch(Deployment, patched, { spec: { template: { metadata: { anotations: {} } } } });
    const patch = { spec: { paused: true, replica: 1 } };
    // @ts-expect-error misspelt in a variable
    await ctx.patch(Deployment, patched, patch);
    // @ts-expect-error a patch cannot write the status
    await ctx.patch(Deployment, patched, { status: { replicas: 1 } });

    await ctx.patchStatus(Deployment, patched, { replicas: 1, conditions: null });
    await ctx.patchStatus(Team, { metadata }, { seats: 1 });
    await ctx.patchStatus(Untyped, { metadata }, { any: 1 });
    // @ts-expect-error a misspelt field
    await ctx.patchStatus(Deployment, patched, { replicas: 1, redyReplicas: 1 });
    // @ts-expect-error the kind has no status
    await ctx.patchStatus(ConfigMap, { metadata }, { any: 1 });

    (await ctx.create(Deployment, body)) satisfies Deployment;
    (await ctx.children(Deployment)) satisfies Deployment[];
    // @ts-expect-error a misspelt field
    await ctx.create(Deployment, { metadata, spec: { paused: true, replica: 1 } });
  },
});

defineFunction({
  name: 'owns',
  on: MemberCluster,
  owns: [ConfigMap, Service, Team],
  async reconcile(_, ctx) {
    // @ts-expect-error not in owns
    await ctx.apply(StatefulSet, { metadata });
    // @ts-expect-error not in owns
    await ctx.create(Job, { metadata });
    // @ts-expect-error not in owns
    await ctx.children(Job);
    // @ts-expect-error its objects pass for a ConfigMap's
    await ctx.apply(Secret, { metadata });
    // @ts-expect-error it has the schema of an owned kind
    await ctx.apply(Twin, { metadata });
    // @ts-expect-error it has the name of an owned kind, in another group
    await ctx.apply(KnativeService, { metadata });
  },
});

defineFunction({
  name: 'owns-nothing',
  on: MemberCluster,
  // @ts-expect-error there is no owns
  reconcile: (_, ctx) => void ctx.apply(ConfigMap, { metadata }),
});

const twins = [Team, Twin];
defineFunction({
  name: 'steps',
  on: MemberCluster,
  owns: twins,
  steps: [
    { name: 'Team', reconcile: (_, ctx) => void ctx.apply(Team, { metadata }) },
    { name: 'Twin', reconcile: (_, ctx) => void ctx.apply(Twin, { metadata }) },
    { name: 'Annotated', reconcile: (_, ctx: Context<MemberCluster>) => void anyKind(ctx) },
    // @ts-expect-error not in owns
    { name: 'Other', reconcile: (_, ctx) => void ctx.apply(Job, { metadata }) },
  ],
});

defineFunction({
  name: 'maps',
  on: MemberCluster,
  watches: [
    watching(ConfigMap, ({ data }) => (data?.cluster ? [{ name: data.cluster }] : [])),
    watching(Team, async ({ spec }, ctx) => (await ctx.list(MemberCluster)).slice(spec.size).map((c) => c.metadata)),
    watching(Job, () => [], { whole: true }),
    watching(Secret, (secret: Secret) => [secret.metadata]),
    // @ts-expect-error the parameter is inferred, and has no such field
    watching(ConfigMap, ({ spec }) => [{ name: spec }]),
    // @ts-expect-error a map for another kind
    watching(Job, (deployment: Deployment) => [deployment.metadata]),
    // @ts-expect-error a map for another kind, whose objects pass for this one's
    watching(Secret, (configMap: ConfigMap) => [configMap.metadata]),
    // @ts-expect-error it must return targets
    watching(Job, (job) => [job.metadata.name]),
  ],
  reconcile() {},
});
