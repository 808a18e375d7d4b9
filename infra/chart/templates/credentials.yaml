{{- /* Written by "npm run generate". Do not edit. */}}
{{- if and $.Values.credentials.install (not $.Values.bus.url) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: clusterbus-credentials
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-credentials
    app.kubernetes.io/part-of: clusterbus
  annotations:
    helm.sh/hook: pre-install,pre-upgrade,pre-rollback
    helm.sh/hook-weight: "0"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: clusterbus-credentials
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-credentials
    app.kubernetes.io/part-of: clusterbus
  annotations:
    helm.sh/hook: pre-install,pre-upgrade,pre-rollback
    helm.sh/hook-weight: "0"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
    resourceNames:
      - clusterbus-system
    verbs:
      - get
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - create
      - get
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: clusterbus-credentials
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-credentials
    app.kubernetes.io/part-of: clusterbus
  annotations:
    helm.sh/hook: pre-install,pre-upgrade,pre-rollback
    helm.sh/hook-weight: "1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: clusterbus-credentials
subjects:
  - kind: ServiceAccount
    name: clusterbus-credentials
    namespace: clusterbus-system
---
apiVersion: batch/v1
kind: Job
metadata:
  name: clusterbus-credentials
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-credentials
    app.kubernetes.io/part-of: clusterbus
  annotations:
    helm.sh/hook: pre-install,pre-upgrade,pre-rollback
    helm.sh/hook-weight: "2"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    metadata:
      labels:
        app.kubernetes.io/name: clusterbus-credentials
        app.kubernetes.io/part-of: clusterbus
    spec:
      serviceAccountName: clusterbus-credentials
      enableServiceLinks: false
      restartPolicy: Never
      containers:
        - name: clusterbus
          image: {{ include "clusterbus.image" $ | quote }}
          {{- include "clusterbus.field" (list "imagePullPolicy" $.Values.image.pullPolicy) | nindent 10 }}
          args:
            - credentials
            - install
            - --functions
            - {{ join "," $.Values.functions | default "none" | quote }}
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
            limits:
              memory: 512Mi
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            seccompProfile:
              type: RuntimeDefault
      {{- include "clusterbus.placement" (list $ dict) | nindent 6 }}
{{- end }}
