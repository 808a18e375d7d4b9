import { isIPv6 } from 'node:net';
import { type Context, defineKind, type KubeObject, type NatsBroker, type ObjectOf } from 'clusterbus';
import { baseNameOf, headlessServiceOf, labelsOf, PORTS } from './names.js';

export const Service = defineKind<
  KubeObject & {
    spec: { ports: { name?: string; nodePort?: number }[] };
    status?: { loadBalancer?: { ingress?: { ip?: string; hostname?: string }[] } };
  }
>({ apiVersion: 'v1', kind: 'Service' });

const Node = defineKind<
  KubeObject & {
    status?: { addresses?: { type: string; address: string }[]; conditions?: { type: string; status: string }[] };
  }
>({ apiVersion: 'v1', kind: 'Node', scope: 'Cluster' });

const hostPort = (host: string, port: number): string => `${isIPv6(host) ? `[${host}]` : host}:${port}`;

/** Applies the Services, and reports their endpoints. A missing external address does not hold up the next step. */
export async function expose(broker: NatsBroker, ctx: Context<NatsBroker>): Promise<void> {
  const { type, annotations } = broker.spec.service;
  const name = baseNameOf(broker);
  const labels = labelsOf(broker);
  const port = (each: keyof typeof PORTS): object => ({ name: each, port: PORTS[each], targetPort: each });
  await ctx.apply({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: headlessServiceOf(broker), labels },
    // A server becomes ready only after it has found its peers, so the pods need DNS names before they are ready.
    spec: { clusterIP: 'None', publishNotReadyAddresses: true, selector: labels, ports: [port('cluster')] },
  });
  await ctx.apply({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name, labels, annotations },
    spec: { type, selector: labels, ports: [port('client')] },
  });

  const external =
    type === 'ClusterIP' ? undefined : await externalEndpointOf(broker, await ctx.get(Service, name), ctx);
  const internal = hostPort(`${name}.${broker.metadata.namespace ?? ''}.svc`, PORTS.client);
  ctx.status({ endpoint: { internal, external } });
  if (type === 'ClusterIP' || external) return;
  const lacking = type === 'NodePort' ? 'no ready node has an address' : 'the load balancer has no address yet';
  const message = `${lacking}: wait, or set spec.service.address`;
  ctx.status({ conditions: [{ type: 'Exposed', status: 'False', reason: 'NoAddress', message }] });
}

/** The endpoint for clients outside the hub. For a NodePort, it keeps the reported node while that node is usable. */
async function externalEndpointOf(
  broker: NatsBroker,
  service: ObjectOf<typeof Service> | undefined,
  ctx: Context<NatsBroker>,
): Promise<string | undefined> {
  const { type, address } = broker.spec.service;
  if (type === 'LoadBalancer') {
    const ingress = service?.status?.loadBalancer?.ingress ?? [];
    const host = address ?? ingress.map(({ ip, hostname }) => ip || hostname).find(Boolean);
    return host ? hostPort(host, PORTS.client) : undefined;
  }
  const port = service?.spec.ports.find(({ name }) => name === 'client')?.nodePort;
  if (port === undefined) return undefined;
  const endpoints = (address ? [address] : await nodeAddresses(ctx)).map((host) => hostPort(host, port));
  return endpoints.find((endpoint) => endpoint === broker.status?.endpoint?.external) ?? endpoints[0];
}

/**
 * Nodes change all the time, so the function watches them only while none has a usable address. Otherwise the periodic
 * run (`every`) notices that a node has gone.
 */
async function nodeAddresses(ctx: Context<NatsBroker>): Promise<string[]> {
  const found = addressesOf(await ctx.list(Node, { shared: true, unwatched: true }));
  if (found.length > 0) return found;
  ctx.watch(Node);
  return addressesOf(await ctx.list(Node));
}

/** The addresses of the ready nodes, of the one address type that is most likely reachable from outside. */
function addressesOf(nodes: readonly ObjectOf<typeof Node>[]): string[] {
  const all = nodes
    .filter(({ status }) => status?.conditions?.some((each) => each.type === 'Ready' && each.status === 'True'))
    .flatMap(({ status }) => status?.addresses ?? []);
  const best = ['ExternalIP', 'ExternalDNS', 'InternalIP'].find((wanted) => all.some(({ type }) => type === wanted));
  return all.filter(({ type }) => type === best).map(({ address }) => address);
}
