{{- /* Written by "npm run generate". Do not edit. */}}
{{- if has "broker" $.Values.functions }}
{{- $own := index $.Values.workloads "broker" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: clusterbus-fn-broker
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-fn-broker
    app.kubernetes.io/part-of: clusterbus
  {{- include "clusterbus.field" (list "annotations" $own.serviceAccountAnnotations) | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: clusterbus-fn-broker
  labels:
    app.kubernetes.io/name: clusterbus-fn-broker
    app.kubernetes.io/part-of: clusterbus
rules:
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - create
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
      - get
      - list
      - patch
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
      - nodes
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - persistentvolumeclaims
    verbs:
      - delete
      - get
      - list
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - delete
      - list
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - create
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - ""
    resources:
      - services
    verbs:
      - create
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - apps
    resources:
      - statefulsets
    verbs:
      - create
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - clusterbus.io
    resources:
      - functionregistrations
    resourceNames:
      - broker
    verbs:
      - create
      - get
      - patch
  - apiGroups:
      - clusterbus.io
    resources:
      - natsbrokers
    verbs:
      - get
      - list
      - patch
  - apiGroups:
      - clusterbus.io
    resources:
      - natsbrokers/finalizers
    verbs:
      - update
  - apiGroups:
      - clusterbus.io
    resources:
      - natsbrokers/status
    verbs:
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: clusterbus-fn-broker
  labels:
    app.kubernetes.io/name: clusterbus-fn-broker
    app.kubernetes.io/part-of: clusterbus
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: clusterbus-fn-broker
subjects:
  - kind: ServiceAccount
    name: clusterbus-fn-broker
    namespace: clusterbus-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: clusterbus-fn-broker:watcher
  labels:
    app.kubernetes.io/name: clusterbus-fn-broker
    app.kubernetes.io/part-of: clusterbus
rules:
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - services
    verbs:
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - statefulsets
    verbs:
      - list
      - watch
  - apiGroups:
      - clusterbus.io
    resources:
      - natsbrokers
    verbs:
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: clusterbus-fn-broker:watcher
  labels:
    app.kubernetes.io/name: clusterbus-fn-broker
    app.kubernetes.io/part-of: clusterbus
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: clusterbus-fn-broker:watcher
subjects:
  - kind: ServiceAccount
    name: clusterbus-watcher
    namespace: clusterbus-system
{{- if $.Values.knative }}
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: clusterbus-fn-broker
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-fn-broker
    app.kubernetes.io/part-of: clusterbus
    networking.knative.dev/visibility: cluster-local
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/name: clusterbus-fn-broker
        app.kubernetes.io/part-of: clusterbus
        {{- include "clusterbus.fields" $own.podLabels | nindent 8 }}
      {{- include "clusterbus.field" (list "annotations" (mergeOverwrite (dict "autoscaling.knative.dev/max-scale" "10" "serving.knative.dev/progress-deadline" "24h") ($own.podAnnotations | default dict))) | nindent 6 }}
    spec:
      containerConcurrency: 32
      timeoutSeconds: 150
      responseStartTimeoutSeconds: 150
      serviceAccountName: clusterbus-fn-broker
      enableServiceLinks: false
      containers:
        - name: clusterbus
          image: {{ include "clusterbus.image" $ | quote }}
          args:
            - serve
            - broker
            - --url
            - http://clusterbus-fn-broker.clusterbus-system.svc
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
              value: _INBOX_clusterbus.fn-broker
            {{- include "clusterbus.default" (list $ "CLUSTERBUS_HOST" "0.0.0.0") | nindent 12 }}
            {{- include "clusterbus.default" (list $ "TMPDIR" "/scratch") | nindent 12 }}
            {{- include "clusterbus.env" $ | nindent 12 }}
{{- if $.Values.bus.url }}
          envFrom:
            - secretRef:
                name: clusterbus-fn-broker-bus
{{- end }}
          ports:
            - containerPort: 8080
          readinessProbe:
            httpGet:
              path: /readyz
              port: 8080
          livenessProbe:
            httpGet:
              path: /healthz
              port: 8080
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
            secretName: clusterbus-fn-broker-bus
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
      {{- include "clusterbus.placement" (list $ $own) | nindent 6 }}
{{- end }}
{{- if not $.Values.knative }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: clusterbus-fn-broker
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-fn-broker
    app.kubernetes.io/part-of: clusterbus
spec:
  {{- include "clusterbus.field" (list "replicas" $own.replicas) | nindent 2 }}
  selector:
    matchLabels:
      app.kubernetes.io/name: clusterbus-fn-broker
      app.kubernetes.io/part-of: clusterbus
  template:
    metadata:
      labels:
        app.kubernetes.io/name: clusterbus-fn-broker
        app.kubernetes.io/part-of: clusterbus
        {{- include "clusterbus.fields" $own.podLabels | nindent 8 }}
      {{- include "clusterbus.field" (list "annotations" (mergeOverwrite (dict) ($own.podAnnotations | default dict))) | nindent 6 }}
    spec:
      serviceAccountName: clusterbus-fn-broker
      enableServiceLinks: false
      containers:
        - name: clusterbus
          image: {{ include "clusterbus.image" $ | quote }}
          args:
            - worker
            - broker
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
              value: _INBOX_clusterbus.fn-broker
            {{- include "clusterbus.default" (list $ "CLUSTERBUS_HOST" "0.0.0.0") | nindent 12 }}
            {{- include "clusterbus.default" (list $ "TMPDIR" "/scratch") | nindent 12 }}
            {{- include "clusterbus.default" (list $ "CLUSTERBUS_METRICS_PORT" "9464") | nindent 12 }}
            {{- include "clusterbus.env" $ | nindent 12 }}
{{- if $.Values.bus.url }}
          envFrom:
            - secretRef:
                name: clusterbus-fn-broker-bus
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
            secretName: clusterbus-fn-broker-bus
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
              app.kubernetes.io/name: clusterbus-fn-broker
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
                    app.kubernetes.io/name: clusterbus-fn-broker
                    app.kubernetes.io/part-of: clusterbus
      {{- include "clusterbus.placement" (list $ $own) | nindent 6 }}
{{- if $.Values.disruptionBudgets }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: clusterbus-fn-broker
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-fn-broker
    app.kubernetes.io/part-of: clusterbus
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: clusterbus-fn-broker
      app.kubernetes.io/part-of: clusterbus
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
{{- end }}
{{- end }}
{{- if $.Values.keda }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: clusterbus-fn-broker
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-fn-broker
    app.kubernetes.io/part-of: clusterbus
spec:
  scaleTargetRef:
    name: clusterbus-fn-broker
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: broker_fresh
        lagThreshold: "100"
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: broker_later
        lagThreshold: "100"
{{- end }}
{{- end }}
