{{- /* Written by "npm run generate". Do not edit. */}}
{{- range $resource := uniq $.Values.propagate }}
{{- $parts := splitn "." 2 $resource }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: clusterbus-propagate:{{ $resource }}
  labels:
    app.kubernetes.io/name: clusterbus-propagate
    app.kubernetes.io/part-of: clusterbus
rules:
  - apiGroups:
      - {{ $parts._1 | default "" | quote }}
    resources:
      - {{ quote $parts._0 }}
    verbs:
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: clusterbus-propagate:{{ $resource }}
  labels:
    app.kubernetes.io/name: clusterbus-propagate
    app.kubernetes.io/part-of: clusterbus
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: clusterbus-propagate:{{ $resource }}
subjects:
  - kind: ServiceAccount
    name: clusterbus-watcher
    namespace: clusterbus-system
  - kind: ServiceAccount
    name: clusterbus-fn-fan-out
    namespace: clusterbus-system
{{- end }}
