import { ConfigMap, defineFunction, MemberCluster } from 'clusterbus';

export default defineFunction({
  name: 'welcome',
  on: MemberCluster,
  owns: [ConfigMap],
  async reconcile(cluster, ctx) {
    await ctx.apply(ConfigMap, {
      metadata: { name: `${cluster.metadata.name}-welcome` },
      data: { team: cluster.metadata.labels?.team ?? 'unknown' },
    });
  },
});
