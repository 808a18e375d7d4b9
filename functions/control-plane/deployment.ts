import { type ControlPlane, type DataStore, diagnosePods, type Manifest, skip, type Step } from 'clusterbus';
import { dataStoreOf } from './data-store.js';
import { argsOf, type Component, MOUNTS, portsOf } from './flags.js';
import { checksum, childName, podLabels, requireStatus, workloadName } from './names.js';
import { readChildSecret } from './secrets.js';
import { Deployment, isRolledOut, VERSION_LABEL } from './workload.js';

const SECRETS = ['ca', 'certificates', 'kubeconfigs', 'datastore'] as const;

/** One container of the control plane's pod. */
interface Program {
  component: Component;
  name: string;
  cpu: string;
  probes: { live: string; ready: string };
  /** The files that it mounts from each Secret. Only the controller manager gets the CA's key, to sign for nodes. */
  files: Partial<Record<(typeof SECRETS)[number], string[] | 'all'>>;
}

const PROGRAMS: Program[] = [
  {
    component: 'apiServer',
    name: 'kube-apiserver',
    cpu: '250m',
    // Liveness ignores etcd: a restart would not bring etcd back, and all tenants would restart at once.
    probes: { live: '/livez?exclude=etcd', ready: '/readyz' },
    files: { ca: ['ca.crt', 'front-proxy-ca.crt', 'sa.key', 'sa.pub'], certificates: 'all', datastore: 'all' },
  },
  {
    component: 'controllerManager',
    name: 'kube-controller-manager',
    cpu: '100m',
    probes: { live: '/healthz', ready: '/healthz' },
    files: { ca: ['ca.crt', 'ca.key', 'front-proxy-ca.crt', 'sa.key'], kubeconfigs: ['controller-manager.conf'] },
  },
  {
    component: 'scheduler',
    name: 'kube-scheduler',
    cpu: '50m',
    probes: { live: '/livez', ready: '/readyz' },
    files: { kubeconfigs: ['scheduler.conf'] },
  },
];

const mountsOf = ({ name, files }: Program) =>
  SECRETS.flatMap((suffix) => (files[suffix] ? [{ name: `${name}-${suffix}`, suffix, keys: files[suffix] }] : []));

function containerOf(program: Program, plane: ControlPlane, store: DataStore): object {
  const { component, name, cpu, probes } = program;
  const port = portsOf(plane)[component];
  const probe = (path: string, periodSeconds: number, failureThreshold: number) => ({
    httpGet: { scheme: 'HTTPS', port, path },
    timeoutSeconds: 15,
    periodSeconds,
    failureThreshold,
  });
  return {
    name,
    image: `${plane.spec.imageRepository}/${name}:${requireStatus(plane, 'targetVersion')}`,
    command: [name],
    args: argsOf(component, plane, store),
    ports: [{ name: component === 'apiServer' ? 'https' : name.slice(5, 15), containerPort: port, protocol: 'TCP' }],
    startupProbe: probe(probes.live, 2, 120),
    livenessProbe: probe(probes.live, 10, 8),
    readinessProbe: probe(probes.ready, 2, 3),
    resources: plane.spec[component]?.resources ?? { requests: { cpu } },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      // The API server's binary has this file capability, and cannot be started without it.
      capabilities: { drop: ['ALL'], ...(component === 'apiServer' && { add: ['NET_BIND_SERVICE'] }) },
    },
    volumeMounts: mountsOf(program).map(({ name, suffix }) => ({
      name,
      mountPath: `${MOUNTS}/${suffix}`,
      readOnly: true,
    })),
  };
}

/** `secrets` is a checksum of what the pods mount, so that a change to any of it rolls them. */
function deploymentOf(plane: ControlPlane, store: DataStore, secrets: string): Manifest {
  const { replicas, nodeSelector, tolerations } = plane.spec;
  const labels = podLabels(plane);
  const volumes = PROGRAMS.flatMap(mountsOf).map(({ name, suffix, keys }) => ({
    name,
    secret: {
      secretName: childName(plane, suffix),
      ...(keys !== 'all' && { items: keys.map((key) => ({ key, path: key })) }),
    },
  }));
  const acrossNodes = { labelSelector: { matchLabels: labels }, topologyKey: 'kubernetes.io/hostname' };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: workloadName(plane), labels },
    spec: {
      replicas,
      selector: { matchLabels: labels },
      strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '100%', maxUnavailable: 0 } },
      template: {
        metadata: {
          labels: { ...labels, [VERSION_LABEL]: requireStatus(plane, 'targetVersion') },
          annotations: { 'clusterbus.io/secrets': secrets },
        },
        spec: {
          // The pods do not call the hub's API.
          automountServiceAccountToken: false,
          enableServiceLinks: false,
          securityContext: {
            runAsNonRoot: true,
            runAsUser: 65532,
            runAsGroup: 65532,
            seccompProfile: { type: 'RuntimeDefault' },
          },
          topologySpreadConstraints: [{ ...acrossNodes, maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway' }],
          nodeSelector,
          tolerations,
          containers: PROGRAMS.map((program) => containerOf(program, plane, store)),
          volumes,
        },
      },
    },
  };
}

/** The step that runs the API server, the controller manager and the scheduler, and waits for their rollout. */
export const deployment: Step<ControlPlane> = {
  name: 'Deployment',
  async reconcile(plane, ctx) {
    const secrets = await Promise.all(SECRETS.map((suffix) => readChildSecret(plane, ctx, suffix)));
    await ctx.apply(deploymentOf(plane, await dataStoreOf(plane, ctx), checksum(secrets)));
    const name = workloadName(plane);
    const found = await ctx.get(Deployment, name);
    if (!found || !isRolledOut(found)) {
      const problem = found && (await diagnosePods(plane, ctx, found));
      if (problem) ctx.status({ conditions: [{ type: 'Deployment', status: 'False', ...problem }] });
      return skip(problem?.message ?? `waiting for all pods of the Deployment ${name} to be new and ready`);
    }
    ctx.status({ version: requireStatus(plane, 'targetVersion') });
    return undefined;
  },
};
