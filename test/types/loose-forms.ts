// What compiled before the compiler knew kinds apart still does.
import {
  ConfigMap,
  type Context,
  defineFunction,
  defineKind,
  type FunctionDefinition,
  type Kind,
  type KubeObject,
  MemberCluster,
  type ObjectOf,
  Secret,
  type Step,
} from 'clusterbus';

type Widget = KubeObject & { spec: { size: number } };
const Widget = defineKind<Widget>({ apiVersion: 'example.com/v1', kind: 'Widget' });
const step: Step<MemberCluster> = { name: 'Step', reconcile() {} };
const read = <O extends KubeObject>(ctx: Context, kind: Kind<O>) => ctx.get(kind, 'name');

export const loose: FunctionDefinition<MemberCluster> = defineFunction({
  name: 'loose',
  on: MemberCluster,
  watches: [Widget, { kind: ConfigMap, map: ({ data }: ConfigMap) => [{ name: data?.cluster ?? '' }] }],
  async reconcile(cluster, ctx) {
    await ctx.apply({ apiVersion: 'v1', kind: 'NotInOwns', metadata: { name: 'a' }, anything: 1 }, { owned: false });
    const patched: MemberCluster = await ctx.patch(cluster, { anything: 1 });
    await read(ctx, patched.spec.paused ? ConfigMap : Secret);
    await step.reconcile(cluster, ctx);
  },
});

export const stated = defineFunction<MemberCluster>({
  name: 'stated',
  on: MemberCluster,
  owns: [ConfigMap, Widget],
  steps: [step, { name: 'Inline', reconcile: (_, ctx) => void ctx.apply(ConfigMap, { metadata: { name: 'a' } }) }],
});

export const all: FunctionDefinition[] = [loose, stated];

export const kinds = [ConfigMap];
kinds.push(Secret);
export let untyped = defineKind({ apiVersion: 'example.com/v1', kind: 'One' });
untyped = defineKind({ apiVersion: 'example.com/v1', kind: 'Another' });
export const isSecret = ConfigMap.kind === 'Secret';
export const size = (widget: ObjectOf<typeof Widget>): number => widget.spec.size;
export const manifest: Parameters<Context['apply']>[0] = { apiVersion: 'v1', kind: 'Any', metadata: { name: 'a' } };
