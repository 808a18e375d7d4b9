# Two members. Each gets a real API server of its own on this machine.
apiVersion: v1
kind: Namespace
metadata:
  name: fleet
---
apiVersion: clusterbus.io/v1alpha1
kind: MemberCluster
metadata:
  name: edge-1
  namespace: fleet
  labels: { region: eu, team: payments, ring: canary }
spec:
  local: {}
---
apiVersion: clusterbus.io/v1alpha1
kind: MemberCluster
metadata:
  name: edge-2
  namespace: fleet
  labels: { region: us, team: search }
spec:
  local: {}
