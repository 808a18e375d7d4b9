// The manifests of ingress-nginx and metrics-server: those in CLUSTERBUS_TEST_ADDONS, or else small ones of their shape.
import { resolve } from 'node:path';

const REAL = process.env.CLUSTERBUS_TEST_ADDONS;

const object = (apiVersion, kind, metadata, fields) => ({ apiVersion, kind, metadata, ...fields });
const list = (items) => ({ apiVersion: 'v1', kind: 'List', items });
const service = (metadata, spec) => object('v1', 'Service', metadata, { spec: { ports: [{ port: 443 }], ...spec } });

function deployment(metadata, image) {
  const labels = { app: metadata.name };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image }] } };
  return object('apps/v1', 'Deployment', metadata, { spec: { selector: { matchLabels: labels }, template } });
}

function smallIngress(version) {
  const namespace = 'ingress-nginx';
  const named = (name) => ({ name, labels: { 'app.kubernetes.io/version': version } });
  const within = (name) => ({ ...named(name), namespace });
  const pod = { restartPolicy: 'OnFailure', containers: [{ name: 'main', image: `example.com/certs:${version}` }] };
  const job = (name) =>
    object('batch/v1', 'Job', within(name), { spec: { ttlSecondsAfterFinished: 0, template: { spec: pod } } });
  const webhook = {
    name: 'ingresses.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { service: { namespace, name: 'ingress-nginx-controller' } },
    rules: [
      { apiGroups: ['networking.k8s.io'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['ingresses'] },
    ],
  };
  return list([
    object('v1', 'Namespace', { name: namespace }),
    object('rbac.authorization.k8s.io/v1', 'ClusterRole', named('ingress-nginx')),
    object('v1', 'ConfigMap', within('ingress-nginx-controller'), { data: null }),
    service(within('ingress-nginx-controller'), { type: 'LoadBalancer' }),
    deployment(within('ingress-nginx-controller'), `example.com/controller:v${version}`),
    job('ingress-nginx-admission-create'),
    job('ingress-nginx-admission-patch'),
    object('networking.k8s.io/v1', 'IngressClass', named('nginx'), { spec: { controller: 'example.com/ingress' } }),
    object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', named('ingress-nginx-admission'), {
      webhooks: [webhook],
    }),
  ]);
}

/** An entry of a bundle's `manifests`. */
export function ingressNginx(project, version) {
  const file = `ingress-nginx/${version}.yaml`;
  if (!REAL) project.write({ [file]: smallIngress(version) });
  return { file: REAL ? resolve(REAL, file) : file };
}

/** An entry of a bundle's `manifests`. */
export function metricsServer(project) {
  if (REAL) return { kustomize: resolve(REAL, 'metrics-server') };
  const metadata = { name: 'metrics-server', namespace: 'kube-system' };
  const [group, version] = ['metrics.k8s.io', 'v1beta1'];
  const priorities = { groupPriorityMinimum: 100, versionPriority: 100 };
  const spec = { group, version, service: metadata, insecureSkipTLSVerify: true, ...priorities };
  project.write({
    'metrics-server/kustomization.yaml': {
      labels: [{ pairs: { 'k8s-app': 'metrics-server' }, includeSelectors: true }],
      resources: ['all.yaml'],
    },
    'metrics-server/all.yaml': list([
      object('apiregistration.k8s.io/v1', 'APIService', { name: `${version}.${group}` }, { spec }),
      deployment(metadata, 'example.com/metrics:1'),
      service(metadata),
    ]),
  });
  return { kustomize: 'metrics-server' };
}
