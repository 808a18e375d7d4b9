# Written by "npm run generate". Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: clusterbus-fn-capi-import
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-fn-capi-import
    app.kubernetes.io/part-of: clusterbus
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: clusterbus-fn-capi-import
  labels:
    app.kubernetes.io/name: clusterbus-fn-capi-import
    app.kubernetes.io/part-of: clusterbus
rules:
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
      - get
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
      - cluster.x-k8s.io
    resources:
      - clusters
    verbs:
      - get
      - list
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - clusters/finalizers
    verbs:
      - update
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - clusters/status
    verbs:
      - patch
  - apiGroups:
      - clusterbus.io
    resources:
      - functionregistrations
    resourceNames:
      - capi-import
    verbs:
      - create
      - get
      - patch
  - apiGroups:
      - clusterbus.io
    resources:
      - memberclusters
    verbs:
      - create
      - delete
      - get
      - list
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: clusterbus-fn-capi-import
  labels:
    app.kubernetes.io/name: clusterbus-fn-capi-import
    app.kubernetes.io/part-of: clusterbus
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: clusterbus-fn-capi-import
subjects:
  - kind: ServiceAccount
    name: clusterbus-fn-capi-import
    namespace: clusterbus-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: clusterbus-fn-capi-import:watcher
  labels:
    app.kubernetes.io/name: clusterbus-fn-capi-import
    app.kubernetes.io/part-of: clusterbus
rules:
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - clusters
    verbs:
      - list
      - watch
  - apiGroups:
      - clusterbus.io
    resources:
      - memberclusters
    verbs:
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: clusterbus-fn-capi-import:watcher
  labels:
    app.kubernetes.io/name: clusterbus-fn-capi-import
    app.kubernetes.io/part-of: clusterbus
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: clusterbus-fn-capi-import:watcher
subjects:
  - kind: ServiceAccount
    name: clusterbus-watcher
    namespace: clusterbus-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: clusterbus-fn-capi-import
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-fn-capi-import
    app.kubernetes.io/part-of: clusterbus
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: clusterbus-fn-capi-import
      app.kubernetes.io/part-of: clusterbus
  template:
    metadata:
      labels:
        app.kubernetes.io/name: clusterbus-fn-capi-import
        app.kubernetes.io/part-of: clusterbus
    spec:
      serviceAccountName: clusterbus-fn-capi-import
      enableServiceLinks: false
      containers:
        - name: clusterbus
          image: clusterbus:0.1.0
          args:
            - worker
            - capi-import
          env:
            - name: NATS_URL
              value: nats://clusterbus-bus.clusterbus-system.svc:4222
            - name: NATS_CREDS
              value: /etc/clusterbus/bus/nats.creds
            - name: CLUSTERBUS_BUS_REPLICAS
              value: "3"
            - name: CLUSTERBUS_BUS_INBOX
              value: _INBOX_clusterbus.fn-capi-import
            - name: CLUSTERBUS_HOST
              value: 0.0.0.0
            - name: TMPDIR
              value: /scratch
            - name: CLUSTERBUS_METRICS_PORT
              value: "9464"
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
          volumeMounts:
            - name: bus
              mountPath: /etc/clusterbus/bus
              readOnly: true
            - name: tmp
              mountPath: /scratch
      volumes:
        - name: bus
          secret:
            secretName: clusterbus-fn-capi-import-bus
        - name: tmp
          emptyDir:
            sizeLimit: 64Mi
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: clusterbus-fn-capi-import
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
                    app.kubernetes.io/name: clusterbus-fn-capi-import
                    app.kubernetes.io/part-of: clusterbus
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: clusterbus-fn-capi-import
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-fn-capi-import
    app.kubernetes.io/part-of: clusterbus
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: clusterbus-fn-capi-import
      app.kubernetes.io/part-of: clusterbus
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
