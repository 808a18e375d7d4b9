# Written by "npm run generate". Do not edit.
image:
  # An image whose entry point is clusterbus, without its tag.
  repository: clusterbus
  # If empty, the chart's appVersion.
  tag: ""
  digest: ""
  pullPolicy: ""
# For every pod, such as [{ name: registry }].
imagePullSecrets: []
# The built-in functions to install.
functions:
  - broker
  - bundles
  - capi-import
  - control-plane
  - fan-out
  - owner-references
  - provision
# Run the functions as Knative Services, behind the dispatcher.
knative: false
# Scale the functions by their backlog. It needs KEDA 2.17 or later, in the namespace keda.
keda: false
# What Propagations may name besides namespaces, such as [configmaps, deployments.apps].
propagate: []
# Settings for every role and function, such as { LOG_LEVEL: debug }.
env: {}
# Turn this off on a hub with one node.
disruptionBudgets: true
# This and the next two apply to every pod. With knative, each needs its feature flag in Knative.
nodeSelector: {}
tolerations: []
priorityClassName: ""
crds:
  # Install and upgrade the CRDs. Helm never deletes them.
  install: true
credentials:
  # Run "clusterbus credentials install" as a Job before each install, upgrade and rollback, unless bus.url is set.
  install: true
bus:
  # A NATS of your own, such as tls://nats.example.com:4222, without credentials. If empty, the chart installs one.
  url: ""
  # Use TLS, with the Secret clusterbus-bus-tls, which you create.
  tls: false
  image: nats:2.15.3
  # The size of each node's volume. Kubernetes refuses to change this or the class after the install.
  storage: 10Gi
  storageClassName: ""
  # Keep this at about 80% of the memory limit.
  goMemLimit: 800MiB
  resources:
    requests:
      cpu: 100m
      memory: 256Mi
    limits:
      memory: 1Gi
# Each of these, and the bus, also takes nodeSelector, tolerations, priorityClassName, podLabels, podAnnotations
# and serviceAccountAnnotations. A function without replicas keeps the number that you scale it to.
workloads:
  watcher:
    replicas: 2
    resources:
      requests:
        cpu: 50m
        memory: 128Mi
      limits:
        memory: 1Gi
  courier:
    replicas: 2
    resources:
      requests:
        cpu: 50m
        memory: 128Mi
      limits:
        memory: 1Gi
  dispatcher:
    replicas: 2
    resources:
      requests:
        cpu: 50m
        memory: 128Mi
      limits:
        memory: 512Mi
  broker:
    resources:
      requests:
        cpu: 50m
        memory: 128Mi
      limits:
        memory: 512Mi
  bundles:
    resources:
      requests:
        cpu: 50m
        memory: 128Mi
      limits:
        memory: 512Mi
  capi-import:
    resources:
      requests:
        cpu: 50m
        memory: 128Mi
      limits:
        memory: 512Mi
  control-plane:
    resources:
      requests:
        cpu: 50m
        memory: 128Mi
      limits:
        memory: 512Mi
  fan-out:
    resources:
      requests:
        cpu: 50m
        memory: 128Mi
      limits:
        memory: 512Mi
  owner-references:
    resources:
      requests:
        cpu: 50m
        memory: 128Mi
      limits:
        memory: 512Mi
  provision:
    resources:
      requests:
        cpu: 50m
        memory: 128Mi
      limits:
        memory: 512Mi
