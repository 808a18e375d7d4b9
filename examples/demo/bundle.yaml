# An add-on in small: the settings of a log agent, with a value for each member, rolled out to a canary first.
#
# A real add-on has workloads, and a member judges those by their own status. The demo's members are API servers without
# nodes or workload controllers, where no Deployment would ever become healthy. So this bundle has only a ConfigMap, and
# its rule `failed` stands in for the agent that would refuse a wrong setting. Each member judges it on its own copy.
apiVersion: clusterbus.io/v1alpha1
kind: FleetBundle
metadata:
  name: log-agent
spec:
  clusterNamespaces: [fleet]
  template:
    manifests:
      - object:
          apiVersion: v1
          kind: ConfigMap
          metadata: { name: log-agent, namespace: monitoring }
          data: { level: info }
    rules:
      - target: { kind: ConfigMap, name: log-agent }
        patch: [{ op: add, path: /data/cluster, expression: cluster.name }]
        failed: "!(self.data.level in ['debug', 'info', 'warn', 'error'])"
  rollout:
    waves:
      - { name: canary, clusterSelector: { matchLabels: { ring: canary } } }
      - { name: rest }
    timeout: 2m
    onFailure: Rollback
