{{- /* Written by "npm run generate". Do not edit. */}}
{{- $own := index $.Values.workloads "courier" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: clusterbus-hub-courier
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-hub-courier
    app.kubernetes.io/part-of: clusterbus
  {{- include "clusterbus.field" (list "annotations" $own.serviceAccountAnnotations) | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: clusterbus-hub-courier
  labels:
    app.kubernetes.io/name: clusterbus-hub-courier
    app.kubernetes.io/part-of: clusterbus
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
  - apiGroups:
      - ""
    resources:
      - namespaces
    resourceNames:
      - kube-system
    verbs:
      - get
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - clusterbus.io
    resources:
      - bundlerevisions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - clusterbus.io
    resources:
      - bundlerollouts
    verbs:
      - list
  - apiGroups:
      - clusterbus.io
    resources:
      - fleetbundles
    verbs:
      - list
  - apiGroups:
      - clusterbus.io
    resources:
      - functionregistrations
    verbs:
      - list
      - watch
  - apiGroups:
      - clusterbus.io
    resources:
      - memberclusters
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - clusterbus.io
    resources:
      - memberclusters/status
    verbs:
      - patch
  - apiGroups:
      - clusterbus.io
    resources:
      - propagations
    verbs:
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: clusterbus-hub-courier
  labels:
    app.kubernetes.io/name: clusterbus-hub-courier
    app.kubernetes.io/part-of: clusterbus
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: clusterbus-hub-courier
subjects:
  - kind: ServiceAccount
    name: clusterbus-hub-courier
    namespace: clusterbus-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: clusterbus-hub-courier
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-hub-courier
    app.kubernetes.io/part-of: clusterbus
spec:
  {{- include "clusterbus.field" (list "replicas" $own.replicas) | nindent 2 }}
  selector:
    matchLabels:
      app.kubernetes.io/name: clusterbus-hub-courier
      app.kubernetes.io/part-of: clusterbus
  template:
    metadata:
      labels:
        app.kubernetes.io/name: clusterbus-hub-courier
        app.kubernetes.io/part-of: clusterbus
        {{- include "clusterbus.fields" $own.podLabels | nindent 8 }}
      {{- include "clusterbus.field" (list "annotations" (mergeOverwrite (dict) ($own.podAnnotations | default dict))) | nindent 6 }}
    spec:
      serviceAccountName: clusterbus-hub-courier
      enableServiceLinks: false
      containers:
        - name: clusterbus
          image: {{ include "clusterbus.image" $ | quote }}
          args:
            - courier
          env:
            - name: NATS_URL
{{- if $.Values.bus.url }}
              value: {{ quote $.Values.bus.url }}
{{- end }}
{{- if not $.Values.bus.url }}
              value: nats://clusterbus-bus.clusterbus-system.svc:4222
            {{- include "clusterbus.default" (list $ "NATS_CREDS" "/etc/clusterbus/bus/nats.creds") | nindent 12 }}
            {{- include "clusterbus.default" (list $ "CLUSTERBUS_BUS_REPLICAS" "3") | nindent 12 }}
{{- end }}
{{- if $.Values.bus.tls }}
            {{- include "clusterbus.default" (list $ "NATS_CA" "/etc/clusterbus/tls/ca.crt") | nindent 12 }}
{{- end }}
            - name: CLUSTERBUS_BUS_INBOX
              value: _INBOX_clusterbus.courier
            {{- include "clusterbus.default" (list $ "CLUSTERBUS_HOST" "0.0.0.0") | nindent 12 }}
            {{- include "clusterbus.default" (list $ "TMPDIR" "/scratch") | nindent 12 }}
            {{- include "clusterbus.default" (list $ "CLUSTERBUS_METRICS_PORT" "9464") | nindent 12 }}
            {{- include "clusterbus.env" $ | nindent 12 }}
{{- if $.Values.bus.url }}
          envFrom:
            - secretRef:
                name: clusterbus-hub-courier-bus
{{- end }}
          ports:
            - name: metrics
              containerPort: 9464
          readinessProbe:
            httpGet:
              path: /readyz
              port: 9464
            timeoutSeconds: 5
            periodSeconds: 5
          livenessProbe:
            httpGet:
              path: /healthz
              port: 9464
            timeoutSeconds: 5
            periodSeconds: 10
            failureThreshold: 6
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
          volumeMounts:
            - name: bus
              mountPath: /etc/clusterbus/bus
              readOnly: true
{{- if $.Values.bus.tls }}
            - name: tls
              mountPath: /etc/clusterbus/tls
              readOnly: true
{{- end }}
            - name: tmp
              mountPath: /scratch
          {{- include "clusterbus.field" (list "imagePullPolicy" $.Values.image.pullPolicy) | nindent 10 }}
          {{- include "clusterbus.field" (list "resources" $own.resources) | nindent 10 }}
      volumes:
        - name: bus
          secret:
            secretName: clusterbus-hub-courier-bus
{{- if $.Values.bus.tls }}
        - name: tls
          secret:
            secretName: clusterbus-bus-tls
            items:
              - key: ca.crt
                path: ca.crt
{{- end }}
        - name: tmp
          emptyDir:
            sizeLimit: 64Mi
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: clusterbus-hub-courier
              app.kubernetes.io/part-of: clusterbus
          matchLabelKeys:
            - pod-template-hash
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: topology.kubernetes.io/zone
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: clusterbus-hub-courier
                    app.kubernetes.io/part-of: clusterbus
      {{- include "clusterbus.placement" (list $ $own) | nindent 6 }}
{{- if $.Values.disruptionBudgets }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: clusterbus-hub-courier
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-hub-courier
    app.kubernetes.io/part-of: clusterbus
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: clusterbus-hub-courier
      app.kubernetes.io/part-of: clusterbus
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
{{- end }}
