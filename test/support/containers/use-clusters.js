import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { tool } from '../tools.js';
import { Cluster } from './cluster.js';
import { KindCluster } from './kind-cluster.js';
import { Network } from './network.js';
import { COLD, useEngine } from './use-engine.js';

const report = (context) => `kubectl() { command kubectl --context ${context} --request-timeout 10s "$@"; }
  kubectl get pods --all-namespaces -o wide
  kubectl get events --all-namespaces --field-selector type=Warning | tail -n 20
  kubectl -n clusterbus-system logs --selector app.kubernetes.io/part-of=clusterbus --prefix --tail 6`;

/** One kubeconfig, with a context for each cluster. The first is the current one. */
function kubeconfigOf(clusters) {
  const parts = clusters.map(({ name, kubeconfig }) => ({ name, ...parse(kubeconfig) }));
  return stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: parts.map(({ name, clusters: [{ cluster }] }) => ({ name, cluster })),
    users: parts.map(({ name, users: [{ user }] }) => ({ name, user })),
    contexts: parts.map(({ name }) => ({ name, context: { cluster: name, user: name } })),
    'current-context': clusters[0].name,
  });
}

/**
 * Gives a suite real clusters that reach each other, and an engine to build their images.
 *
 *   const lab = useClusters({ hub: { nodes: 2 }, edge: { nodes: 0 } });
 *   await lab.clusters.hub.load(await buildImage(lab.engine));
 *   await lab.shell.sh('clusterbus manifests --crds | kubectl --context hub apply -f -');
 */
export function useClusters(layout) {
  const kind = process.env.CLUSTERBUS_TEST_KIND;
  const lab = { clusters: {}, network: kind ? undefined : new Network() };
  // The engine's check for traces must come after this.
  globalThis.afterSuite.push(async () => {
    for (const { api } of Object.values(lab.clusters)) api?.close();
    await lab.network?.stop();
  });
  lab.engine = useEngine();

  beforeAll(async () => {
    await lab.network?.start();
    const shell = (lab.shell = lab.network?.workstation ?? lab.engine.shell);
    for (const name of Object.keys(layout))
      lab.clusters[name] = kind ? new KindCluster(name, lab.engine, kind) : new Cluster(name, lab.engine);
    const clusters = Object.values(lab.clusters);
    // All settle first, or one could start a host after the suite has ended.
    const started = await Promise.allSettled(clusters.map((each) => each.start(lab.network, layout[each.name])));
    for (const { reason } of started) if (reason) throw reason;

    shell.install({ kubectl: await tool('kubectl') });
    shell.env.KUBECONFIG = join(shell.dir, 'kubeconfig');
    writeFileSync(shell.env.KUBECONFIG, kubeconfigOf(clusters), { mode: 0o600 });
    for (const { name } of clusters) shell.reportOnFailure(report(name));
  }, COLD);
  return lab;
}
