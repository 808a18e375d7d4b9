# Written by "npm run generate". Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: clusterbus-fn-bundles
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-fn-bundles
    app.kubernetes.io/part-of: clusterbus
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: clusterbus-fn-bundles
  labels:
    app.kubernetes.io/name: clusterbus-fn-bundles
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
      - clusterbus.io
    resources:
      - bundlecontents
    verbs:
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - clusterbus.io
    resources:
      - bundlecontents/status
    verbs:
      - patch
  - apiGroups:
      - clusterbus.io
    resources:
      - bundlerevisions
    verbs:
      - create
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - clusterbus.io
    resources:
      - bundlerollouts
    verbs:
      - create
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - clusterbus.io
    resources:
      - fleetbundles
    verbs:
      - get
      - list
      - patch
  - apiGroups:
      - clusterbus.io
    resources:
      - fleetbundles/finalizers
    verbs:
      - update
  - apiGroups:
      - clusterbus.io
    resources:
      - fleetbundles/status
    verbs:
      - patch
  - apiGroups:
      - clusterbus.io
    resources:
      - functionregistrations
    resourceNames:
      - bundles
    verbs:
      - create
      - get
      - patch
  - apiGroups:
      - clusterbus.io
    resources:
      - functionregistrations
    resourceNames:
      - bundles-collector
    verbs:
      - create
      - get
      - patch
  - apiGroups:
      - clusterbus.io
    resources:
      - functionregistrations
    resourceNames:
      - bundles-rollout
    verbs:
      - create
      - get
      - patch
  - apiGroups:
      - clusterbus.io
    resources:
      - memberclusters
    verbs:
      - get
      - list
      - patch
  - apiGroups:
      - clusterbus.io
    resources:
      - memberclusters/status
    verbs:
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: clusterbus-fn-bundles
  labels:
    app.kubernetes.io/name: clusterbus-fn-bundles
    app.kubernetes.io/part-of: clusterbus
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: clusterbus-fn-bundles
subjects:
  - kind: ServiceAccount
    name: clusterbus-fn-bundles
    namespace: clusterbus-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: clusterbus-fn-bundles:watcher
  labels:
    app.kubernetes.io/name: clusterbus-fn-bundles
    app.kubernetes.io/part-of: clusterbus
rules:
  - apiGroups:
      - clusterbus.io
    resources:
      - bundlecontents
    verbs:
      - list
      - watch
  - apiGroups:
      - clusterbus.io
    resources:
      - bundlerevisions
    verbs:
      - list
      - watch
  - apiGroups:
      - clusterbus.io
    resources:
      - bundlerollouts
    verbs:
      - list
      - watch
  - apiGroups:
      - clusterbus.io
    resources:
      - fleetbundles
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
  name: clusterbus-fn-bundles:watcher
  labels:
    app.kubernetes.io/name: clusterbus-fn-bundles
    app.kubernetes.io/part-of: clusterbus
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: clusterbus-fn-bundles:watcher
subjects:
  - kind: ServiceAccount
    name: clusterbus-watcher
    namespace: clusterbus-system
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: clusterbus-fn-bundles
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-fn-bundles
    app.kubernetes.io/part-of: clusterbus
    networking.knative.dev/visibility: cluster-local
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/name: clusterbus-fn-bundles
        app.kubernetes.io/part-of: clusterbus
      annotations:
        autoscaling.knative.dev/max-scale: "10"
        serving.knative.dev/progress-deadline: 24h
    spec:
      containerConcurrency: 32
      timeoutSeconds: 150
      responseStartTimeoutSeconds: 150
      serviceAccountName: clusterbus-fn-bundles
      enableServiceLinks: false
      containers:
        - name: clusterbus
          image: clusterbus:0.1.0
          args:
            - serve
            - bundles
            - --url
            - http://clusterbus-fn-bundles.clusterbus-system.svc
          env:
            - name: NATS_URL
              value: nats://clusterbus-bus.clusterbus-system.svc:4222
            - name: NATS_CREDS
              value: /etc/clusterbus/bus/nats.creds
            - name: CLUSTERBUS_BUS_REPLICAS
              value: "3"
            - name: CLUSTERBUS_BUS_INBOX
              value: _INBOX_clusterbus.fn-bundles
            - name: CLUSTERBUS_HOST
              value: 0.0.0.0
            - name: TMPDIR
              value: /scratch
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
            secretName: clusterbus-fn-bundles-bus
        - name: tmp
          emptyDir:
            sizeLimit: 64Mi
