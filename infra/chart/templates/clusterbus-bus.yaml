{{- /* Written by "npm run generate". Do not edit. */}}
{{- $own := $.Values.bus }}
{{- if not $.Values.bus.url }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: clusterbus-bus
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-bus
    app.kubernetes.io/part-of: clusterbus
  {{- include "clusterbus.field" (list "annotations" $own.serviceAccountAnnotations) | nindent 2 }}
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
{{- if $.Values.bus.tls }}
    tls { cert_file: "/etc/nats-tls/tls.crt", key_file: "/etc/nats-tls/tls.key", timeout: 20 }
{{- end }}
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
        {{- include "clusterbus.fields" $own.podLabels | nindent 8 }}
{{- if $.Values.bus.tls }}
      {{- include "clusterbus.field" (list "annotations" (mergeOverwrite (dict "clusterbus.io/bus" "06b877bd32253172") ($own.podAnnotations | default dict))) | nindent 6 }}
{{- end }}
{{- if not $.Values.bus.tls }}
      {{- include "clusterbus.field" (list "annotations" (mergeOverwrite (dict "clusterbus.io/bus" "5d7884c85b5a8d6a") ($own.podAnnotations | default dict))) | nindent 6 }}
{{- end }}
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
          image: {{ quote $own.image }}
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
              value: {{ quote $own.goMemLimit }}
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
{{- if $.Values.bus.tls }}
            - name: tls
              mountPath: /etc/nats-tls
              readOnly: true
{{- end }}
            - name: data
              mountPath: /data
          {{- include "clusterbus.field" (list "resources" $own.resources) | nindent 10 }}
      volumes:
        - name: config
          projected:
            sources:
              - configMap:
                  name: clusterbus-bus
              - secret:
                  name: clusterbus-bus
{{- if $.Values.bus.tls }}
        - name: tls
          secret:
            secretName: clusterbus-bus-tls
{{- end }}
      {{- include "clusterbus.placement" (list $ $own) | nindent 6 }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes:
          - ReadWriteOnce
        resources:
          requests:
            storage: {{ quote $own.storage }}
        {{- include "clusterbus.field" (list "storageClassName" $own.storageClassName) | nindent 8 }}
{{- if $.Values.disruptionBudgets }}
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
{{- end }}
{{- end }}
{{- if $.Values.keda }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: clusterbus-bus-keda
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
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: keda
      ports:
        - port: 8222
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: clusterbus-bus
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-bus
    app.kubernetes.io/part-of: clusterbus
spec:
  secretTargetRef:
    - parameter: account
      name: clusterbus-bus
      key: account
{{- end }}
