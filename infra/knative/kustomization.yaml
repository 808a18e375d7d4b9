# Written by "npm run generate". Do not edit.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../bus
  - clusterbus-watcher.yaml
  - clusterbus-hub-courier.yaml
  - clusterbus-dispatcher.yaml
  - clusterbus-fn-broker.yaml
  - clusterbus-fn-bundles.yaml
  - clusterbus-fn-capi-import.yaml
  - clusterbus-fn-control-plane.yaml
  - clusterbus-fn-fan-out.yaml
  - clusterbus-fn-owner-references.yaml
  - clusterbus-fn-provision.yaml
