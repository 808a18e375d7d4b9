// The objects of a small application, and their paths.

const GROUPS = {
  Deployment: 'apps/v1',
  Job: 'batch/v1',
  HorizontalPodAutoscaler: 'autoscaling/v2',
  NetworkPolicy: 'networking.k8s.io/v1',
  RoleBinding: 'rbac.authorization.k8s.io/v1',
  Gizmo: 'example.com/v1',
};

export const kindNamed = (kind) => ({ apiVersion: GROUPS[kind] ?? 'v1', kind });

export function collectionOf({ apiVersion, kind, metadata }) {
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie')}s`;
  return `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}/namespaces/${metadata.namespace}/${plural}`;
}

export const pathOf = (object) => `${collectionOf(object)}/${object.metadata.name}`;

/** Makers of manifests in one namespace. */
export function objectsIn(namespace) {
  const object = (kind, name, { metadata, ...content } = {}) => ({
    ...kindNamed(kind),
    metadata: { name, namespace, ...metadata },
    ...content,
  });
  const containers = [{ name: 'app', image: 'app:1' }];
  return {
    object,
    deployment(name, spec, pod) {
      const template = { metadata: { labels: { app: name } }, spec: { containers, ...pod } };
      return object('Deployment', name, { spec: { selector: { matchLabels: { app: name } }, template, ...spec } });
    },
    /** With `completions: 0`, a Job finishes without a node. */
    job: (name, spec) =>
      object('Job', name, { spec: { template: { spec: { restartPolicy: 'Never', containers } }, ...spec } }),
    autoscaler: (name) =>
      object('HorizontalPodAutoscaler', name, {
        spec: { scaleTargetRef: { ...kindNamed('Deployment'), name }, maxReplicas: 10 },
      }),
    binding: (name, role) =>
      object('RoleBinding', name, {
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: role },
        subjects: [{ kind: 'Group', name: 'team' }],
      }),
  };
}

/** Scales a workload as a cluster's autoscaler does, or as another manager. */
export const scale = (api, object, replicas, manager = 'kube-controller-manager') =>
  api.patch(`${pathOf(object)}/scale?fieldManager=${manager}`, { spec: { replicas } });
