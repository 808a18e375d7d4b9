// The templates that talk to the operator: one refuses values that do not go together, and one prints the notes.
import { SYSTEM_NAMESPACE } from '../../dist/src/api/member-cluster.js';
import { FunctionRegistration } from '../../dist/src/api/registration.js';
import { builtInsThat } from '../../dist/src/runtime/loading/built-ins.js';
import { builtInNames } from '../../dist/src/runtime/loading/load.js';
import { when } from './actions.js';

/** Each is a condition and a message. A schema could say most of these, but its errors would not say why. */
const REFUSALS = [
  [
    `ne .Release.Namespace "${SYSTEM_NAMESPACE}"`,
    `clusterbus runs only in the namespace ${SYSTEM_NAMESPACE}: add --namespace ${SYSTEM_NAMESPACE}`,
  ],
  ['and .Values.keda .Values.knative', 'keda cannot be used with knative, which scales the functions itself'],
  ['and .Values.keda .Values.bus.url', 'keda cannot be used with bus.url: it reads the bus that the chart installs'],
  ...builtInsThat('deliversPropagations').map((name) => [
    `and .Values.propagate (not (has "${name}" .Values.functions))`,
    `propagate needs ${name}: add it to functions`,
  ]),
  ...builtInNames().map((name) => [
    `and (or .Values.keda .Values.knative) (index .Values.workloads "${name}").replicas`,
    `remove workloads.${name}.replicas: with keda or knative, an autoscaler sets the number`,
  ]),
];

export const CHECKS = REFUSALS.map(([condition, message]) => when(condition, `{{- fail "${message}" }}\n`)).join('');

const { apiVersion, kind } = FunctionRegistration;

export const NOTES = `{{- if .Values.bus.url }}
The pods wait for their logins to your bus. "clusterbus credentials permissions" lists the users and Secrets to create.
{{- else if not .Values.credentials.install }}
The pods wait for their bus credentials: run "clusterbus credentials install".
{{- else }}
"clusterbus doctor" checks the install.
{{- end }}
{{- if .Capabilities.APIVersions.Has "${apiVersion}/${kind}" }}
{{- range $name := list "${builtInNames().join('" "')}" }}
{{- if and (not (has $name $.Values.functions)) (lookup "${apiVersion}" "${kind}" "" $name) }}

WARNING: {{ $name }} is registered on the hub, and this release does not run it. Unless it runs elsewhere, an object
that has its finalizer cannot be deleted. "clusterbus remove {{ $name }}" lists those objects and releases them.
{{- end }}
{{- end }}
{{- end }}

"helm uninstall" stops clusterbus, and keeps the CRDs, their objects, the Secrets and the bus's volumes. The functions'
finalizers stay too, so an object that you delete afterwards waits for a new install, or for "clusterbus remove FUNCTION".
`;
