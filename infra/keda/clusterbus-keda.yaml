# Written by "npm run generate". Do not edit.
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
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: clusterbus-fn-bundles
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-fn-bundles
    app.kubernetes.io/part-of: clusterbus
spec:
  scaleTargetRef:
    name: clusterbus-fn-bundles
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: bundles_fresh
        lagThreshold: "100"
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: bundles_later
        lagThreshold: "100"
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: bundles-rollout_fresh
        lagThreshold: "100"
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: bundles-rollout_later
        lagThreshold: "100"
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: bundles-collector_fresh
        lagThreshold: "100"
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: bundles-collector_later
        lagThreshold: "100"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: clusterbus-fn-capi-import
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-fn-capi-import
    app.kubernetes.io/part-of: clusterbus
spec:
  scaleTargetRef:
    name: clusterbus-fn-capi-import
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: capi-import_fresh
        lagThreshold: "100"
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: capi-import_later
        lagThreshold: "100"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: clusterbus-fn-control-plane
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-fn-control-plane
    app.kubernetes.io/part-of: clusterbus
spec:
  scaleTargetRef:
    name: clusterbus-fn-control-plane
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: control-plane_fresh
        lagThreshold: "100"
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: control-plane_later
        lagThreshold: "100"
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: data-store_fresh
        lagThreshold: "100"
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: data-store_later
        lagThreshold: "100"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: clusterbus-fn-fan-out
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-fn-fan-out
    app.kubernetes.io/part-of: clusterbus
spec:
  scaleTargetRef:
    name: clusterbus-fn-fan-out
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: fan-out_fresh
        lagThreshold: "100"
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: fan-out_later
        lagThreshold: "100"
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: fan-out-status_fresh
        lagThreshold: "100"
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: fan-out-status_later
        lagThreshold: "100"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: clusterbus-fn-owner-references
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-fn-owner-references
    app.kubernetes.io/part-of: clusterbus
spec:
  scaleTargetRef:
    name: clusterbus-fn-owner-references
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: owner-references_fresh
        lagThreshold: "100"
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: owner-references_later
        lagThreshold: "100"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: clusterbus-fn-provision
  namespace: clusterbus-system
  labels:
    app.kubernetes.io/name: clusterbus-fn-provision
    app.kubernetes.io/part-of: clusterbus
spec:
  scaleTargetRef:
    name: clusterbus-fn-provision
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: provision_fresh
        lagThreshold: "100"
    - type: nats-jetstream
      authenticationRef:
        name: clusterbus-bus
      metadata:
        natsServerMonitoringEndpoint: clusterbus-bus-nodes.clusterbus-system.svc:8222
        stream: CLUSTERBUS_WORK
        consumer: provision_later
        lagThreshold: "100"
