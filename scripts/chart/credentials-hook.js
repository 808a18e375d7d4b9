// The Job that runs `clusterbus credentials install` before Helm changes anything else. The keys are made on the hub,
// so they are in neither the chart's values nor Helm's record of the release, and an uninstall leaves them there.
import { metadataOf } from '../../dist/src/install/manifests/names.js';
import { CONFINED } from '../../dist/src/install/manifests/pod.js';
import { action } from './actions.js';
import { IMAGE, placement, PULL_POLICY } from './slots.js';

const NAME = 'clusterbus-credentials';
const RBAC = 'rbac.authorization.k8s.io';

export function credentialsHook() {
  const { namespace, labels } = metadataOf(NAME);
  const metadata = (weight) => ({
    ...metadataOf(NAME),
    annotations: {
      'helm.sh/hook': 'pre-install,pre-upgrade,pre-rollback',
      'helm.sh/hook-weight': String(weight),
      'helm.sh/hook-delete-policy': 'before-hook-creation,hook-succeeded',
    },
  });
  const container = {
    name: 'clusterbus',
    image: IMAGE,
    ...PULL_POLICY,
    args: ['credentials', 'install', '--functions', action('join "," $.Values.functions | default "none" | quote')],
    resources: { requests: { cpu: '50m', memory: '128Mi' }, limits: { memory: '512Mi' } },
    securityContext: CONFINED,
  };
  const pod = {
    serviceAccountName: NAME,
    enableServiceLinks: false,
    restartPolicy: 'Never',
    containers: [container],
    ...placement('dict'),
  };
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: metadata(0) },
    {
      apiVersion: `${RBAC}/v1`,
      kind: 'Role',
      metadata: metadata(0),
      rules: [
        { apiGroups: [''], resources: ['namespaces'], resourceNames: [namespace], verbs: ['get'] },
        { apiGroups: [''], resources: ['secrets'], verbs: ['create', 'get', 'patch'] },
      ],
    },
    {
      apiVersion: `${RBAC}/v1`,
      kind: 'RoleBinding',
      metadata: metadata(1),
      roleRef: { apiGroup: RBAC, kind: 'Role', name: NAME },
      subjects: [{ kind: 'ServiceAccount', name: NAME, namespace }],
    },
    {
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: metadata(2),
      spec: { backoffLimit: 2, template: { metadata: { labels }, spec: pod } },
    },
  ];
}
