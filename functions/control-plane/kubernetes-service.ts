// The endpoints of the tenant's Service `kubernetes`, through which its pods reach the API. API servers can write
// these themselves, but all replicas here share one address, and each removes that address when it starts or stops.
import { isIPv6 } from 'node:net';
import { type ControlPlane, defineKind, type KubeObject, type Manifest, type Step } from 'clusterbus';
import { isLoopback } from './addresses.js';
import { ENDPOINT_RECONCILER, portsOf } from './flags.js';
import { type Ctx, podLabels, requireStatus } from './names.js';
import { Tenant } from './tenant.js';

const Pod = defineKind<KubeObject & { spec: { containers: { args?: string[] }[] } }>({ apiVersion: 'v1', kind: 'Pod' });

/** A pod that is still there this long after its grace period is on a node that does not answer. */
const STUCK_AFTER = 30_000;

function endpointsOf(plane: ControlPlane): Manifest[] {
  const ip = requireStatus(plane, 'advertiseAddress');
  const ports = [{ name: 'https', port: portsOf(plane).apiServer, protocol: 'TCP' }];
  const metadata = { name: 'kubernetes', namespace: 'default' };
  return [
    {
      apiVersion: 'discovery.k8s.io/v1',
      kind: 'EndpointSlice',
      metadata: { ...metadata, labels: { 'kubernetes.io/service-name': 'kubernetes' } },
      addressType: isIPv6(ip) ? 'IPv6' : 'IPv4',
      endpoints: [{ addresses: [ip], conditions: { ready: true } }],
      ports,
    },
    {
      apiVersion: 'v1',
      kind: 'Endpoints',
      metadata: { ...metadata, labels: { 'endpointslice.kubernetes.io/skip-mirror': 'true' } },
      subsets: [{ addresses: [{ ip }], ports }],
    },
  ];
}

/**
 * A rollout is complete while the old pods are still stopping. If their API servers write the endpoints themselves,
 * they will empty them, so the step must run again until those pods are gone.
 */
async function outlastOldServers(plane: ControlPlane, ctx: Ctx): Promise<void> {
  for (const { metadata, spec } of await ctx.list(Pod, {
    selector: { matchLabels: podLabels(plane) },
    unwatched: true,
  })) {
    const leavesThemAlone = spec.containers.some(({ args }) => args?.includes(`--${ENDPOINT_RECONCILER}=none`));
    if (leavesThemAlone || !metadata.deletionTimestamp) continue;
    ctx.runAgainIn(Date.now() < Date.parse(metadata.deletionTimestamp) + STUCK_AFTER ? '1s' : '1m');
  }
}

/** The step that writes those endpoints. It has no `inputs`, so that every run repairs them. */
export const kubernetesService: Step<ControlPlane> = {
  name: 'KubernetesService',
  // Endpoints cannot hold a loopback address. Whoever sets the flag has chosen another writer.
  when: (plane) =>
    !isLoopback(requireStatus(plane, 'advertiseAddress')) &&
    !plane.spec.apiServer?.extraArgs?.some(({ name }) => name === ENDPOINT_RECONCILER),
  async reconcile(plane, ctx) {
    try {
      // The pods are listed first: one that has gone by then cannot undo the write.
      await outlastOldServers(plane, ctx);
    } finally {
      await (await Tenant.of(plane, ctx)).apply(endpointsOf(plane), { adopt: true });
    }
  },
};
