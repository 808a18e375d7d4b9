// Gives each Foo a Deployment of nginx, and reports how many of its replicas are available.
// It does what Kubernetes' sample-controller does.
import { defineFunction, defineKind, Deployment } from 'clusterbus';
import { z } from 'zod';

export const Foo = defineKind({
  apiVersion: 'samplecontroller.example.com/v1alpha1',
  kind: 'Foo',
  spec: z.object({ deploymentName: z.string().min(1), replicas: z.int().min(1).max(10).optional() }),
  status: z.object({ availableReplicas: z.int() }),
});

export default defineFunction({
  name: 'foo',
  on: Foo,
  owns: [Deployment],
  strict: true,
  async reconcile({ metadata, spec }, ctx) {
    const labels = { app: 'nginx', controller: metadata.name };
    // This fails, and changes nothing, if a Deployment of that name is someone else's.
    await ctx.apply(Deployment, {
      metadata: { name: spec.deploymentName },
      spec: {
        replicas: spec.replicas,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [{ name: 'nginx', image: 'nginx:latest' }] } },
      },
    });
    // A change of the child's status causes another run.
    const deployment = await ctx.get(Deployment, spec.deploymentName);
    ctx.status({ availableReplicas: deployment?.status?.availableReplicas ?? 0 });
    await ctx.event('Normal', 'Synced', 'Foo synced successfully');
  },
});
