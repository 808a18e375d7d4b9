# Written by "npm run generate". Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: clusterbus-bus
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-bus
    app.kubernetes.io/part-of: clusterbus
automountServiceAccountToken: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: clusterbus-bus
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-bus
    app.kubernetes.io/part-of: clusterbus
data:
  nats.conf: |
    include "keys.conf"
    server_name: $POD_NAME
    listen: "0.0.0.0:4222"
    http: "0.0.0.0:8222"
    authorization { timeout: 20 }
    # A login holds the user's permissions.
    max_control_line: 64KB
    resolver { type: full, dir: "/data/accounts", allow_delete: true, hard_delete: true }
    cluster {
      name: clusterbus
      listen: "0.0.0.0:6222"
      no_advertise: true
      authorization { user: route, password: $route_password, timeout: 20 }
      routes: $route_urls
    }
---
apiVersion: v1
kind: Service
metadata:
  name: clusterbus-bus
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-bus
    app.kubernetes.io/part-of: clusterbus
spec:
  selector:
    app.kubernetes.io/name: clusterbus-bus
    app.kubernetes.io/part-of: clusterbus
  ports:
    - name: client
      port: 4222
---
apiVersion: v1
kind: Service
metadata:
  name: clusterbus-bus-nodes
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-bus
    app.kubernetes.io/part-of: clusterbus
spec:
  selector:
    app.kubernetes.io/name: clusterbus-bus
    app.kubernetes.io/part-of: clusterbus
  ports:
    - name: cluster
      port: 6222
    - name: monitor
      port: 8222
  clusterIP: None
  publishNotReadyAddresses: true
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: clusterbus-bus
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-bus
    app.kubernetes.io/part-of: clusterbus
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: clusterbus-bus
      app.kubernetes.io/part-of: clusterbus
  policyTypes:
    - Ingress
  ingress:
    - ports:
        - port: 4222
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: clusterbus-bus
              app.kubernetes.io/part-of: clusterbus
      ports:
        - port: 6222
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: clusterbus-bus
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-bus
    app.kubernetes.io/part-of: clusterbus
spec:
  replicas: 3
  serviceName: clusterbus-bus-nodes
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: clusterbus-bus
      app.kubernetes.io/part-of: clusterbus
  template:
    metadata:
      labels:
        app.kubernetes.io/name: clusterbus-bus
        app.kubernetes.io/part-of: clusterbus
      annotations:
        clusterbus.io/bus: 5d7884c85b5a8d6a
    spec:
      serviceAccountName: clusterbus-bus
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: clusterbus-bus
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
                    app.kubernetes.io/name: clusterbus-bus
                    app.kubernetes.io/part-of: clusterbus
      containers:
        - name: nats
          image: nats:2.15.3
          args:
            - --config
            - /etc/nats/nats.conf
            - --jetstream
            - --store_dir=/data
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: GOMEMLIMIT
              value: 800MiB
          ports:
            - name: client
              containerPort: 4222
            - name: cluster
              containerPort: 6222
            - name: monitor
              containerPort: 8222
          startupProbe:
            httpGet:
              path: /healthz
              port: 8222
            timeoutSeconds: 5
            periodSeconds: 5
            failureThreshold: 180
          readinessProbe:
            httpGet:
              path: /healthz?js-server-only=true
              port: 8222
            timeoutSeconds: 5
          livenessProbe:
            httpGet:
              path: /healthz?js-enabled-only=true
              port: 8222
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
            limits:
              memory: 1Gi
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
            - name: config
              mountPath: /etc/nats
              readOnly: true
            - name: data
              mountPath: /data
      volumes:
        - name: config
          projected:
            sources:
              - configMap:
                  name: clusterbus-bus
              - secret:
                  name: clusterbus-bus
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes:
          - ReadWriteOnce
        resources:
          requests:
            storage: 10Gi
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: clusterbus-bus
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-bus
    app.kubernetes.io/part-of: clusterbus
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: clusterbus-bus
      app.kubernetes.io/part-of: clusterbus
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
