# Written by "npm run generate". Do not edit.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - clusterbus-system.yaml
  - memberclusters.clusterbus.io.yaml
  - propagations.clusterbus.io.yaml
  - fleetbundles.clusterbus.io.yaml
  - bundlecontents.clusterbus.io.yaml
  - bundlerevisions.clusterbus.io.yaml
  - bundlerollouts.clusterbus.io.yaml
  - controlplanes.clusterbus.io.yaml
  - datastores.clusterbus.io.yaml
  - functionregistrations.clusterbus.io.yaml
  - natsbrokers.clusterbus.io.yaml
