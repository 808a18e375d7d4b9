// Labels each cluster from its nodes, so that Propagations and bundles can select by them.
import { defineFunction, MemberCluster, Node, skip } from 'clusterbus';

/** The value that all nodes have for a label. `null` takes the label off the cluster. */
function shared(nodes: Node[], label: string): string | null {
  const [value, ...others] = new Set(nodes.map(({ metadata }) => metadata.labels?.[label]));
  return others.length === 0 ? (value ?? null) : null;
}

export default defineFunction({
  name: 'node-labels',
  on: MemberCluster,
  statusChanges: ['Ready'],
  every: '5m',
  reads: [Node],
  permissions: [{ apiGroups: ['clusterbus.io'], resources: ['memberclusters'], verbs: ['patch'] }],
  strict: true,
  async reconcile(cluster, ctx) {
    const ready = cluster.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
    if (!ready || cluster.spec.paused) return skip('the member cannot be read now');

    const nodes = await ctx.member(cluster).list(Node);
    const labels = {
      'nodes.example.com/region': shared(nodes, 'topology.kubernetes.io/region'),
      'nodes.example.com/arch': shared(nodes, 'kubernetes.io/arch'),
      'nodes.example.com/gpu': String(nodes.some(({ status }) => Number(status?.capacity?.['nvidia.com/gpu']) > 0)),
    };
    const differs = Object.entries(labels).some(([key, value]) => (cluster.metadata.labels?.[key] ?? null) !== value);
    if (differs) await ctx.patch(MemberCluster, cluster, { metadata: { labels } });
    return undefined;
  },
});
