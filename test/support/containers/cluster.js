import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { digest } from '../../../dist/src/platform/text/json.js';
import { apiProxy } from '../proxy.js';
import { restClient } from '../rest.js';
import { busyboxImage } from './base-images.js';
import { ADMIN, startControlPlane } from './control-plane.js';
import { SANDBOX_IMAGE, startNode, startRuntime } from './node.js';

const RELAY = fileURLToPath(new URL('relay.js', import.meta.url));
const VOLUMES_PER_NODE = 8;

/** Copies images from an engine to the containerd of each host. */
export async function loadImages(engine, hosts, images) {
  // Saving is slow, so several clusters share the file.
  const file = join(engine.shell.dir, `${digest(images)}.tar`);
  await engine.shell.sh(`flock ${file} sh -c 'test -s ${file} || docker save ${images.join(' ')} > ${file}'`);
  await Promise.all(hosts.map((host) => host.sh(`ctr --namespace k8s.io images import ${file}`)));
}

/** A Kubernetes cluster on a `Network`. Its first node shares a host with the control plane. */
export class Cluster {
  #engine;
  #nodes = [];
  #socketPath;

  constructor(name, engine) {
    this.name = name;
    this.#engine = engine;
  }

  async start(network, { nodes }) {
    const first = (this.host = await network.addHost(this.name));
    this.address = first.address;
    await startControlPlane(first);
    const [kubeconfig, ca] = [await first.sh(`cat ${ADMIN}`), await first.sh('cat /etc/kubernetes/pki/ca.crt')];
    this.kubeconfig = kubeconfig;

    const socketPath = (this.#socketPath = join(first.dir, 'api.socket'));
    first.daemon('node', [RELAY, socketPath, first.address, 6443]);
    await first.until(() => existsSync(socketPath));
    this.api = restClient(kubeconfig, { socketPath });
    if (nodes === 0) return;

    this.#nodes.push(first);
    while (this.#nodes.length < nodes)
      this.#nodes.push(await network.addHost(`${this.name}-${this.#nodes.length + 1}`));
    await Promise.all([this.#engine.provide(SANDBOX_IMAGE, busyboxImage), ...this.#nodes.map(startRuntime)]);
    await this.load(SANDBOX_IMAGE);
    await Promise.all(this.#nodes.map((node) => startNode(node, { kubeconfig, ca })));
    await this.#addStorage();
  }

  /** Copies images from the engine to each node. */
  load(...images) {
    return loadImages(this.#engine, this.#nodes, images);
  }

  /** An `apiProxy` on this machine's loopback, through which a process outside the hosts reaches the cluster. */
  async proxy() {
    const relay = createServer((client) => pipeline(client, connect(this.#socketPath), client, () => undefined));
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    const read = (ending) => this.host.sh(`cat /etc/kubernetes/pki/apiserver.${ending}`);
    const kubeconfig = this.kubeconfig.replace(`${this.address}:6443`, `127.0.0.1:${relay.address().port}`);
    const proxy = await apiProxy(kubeconfig, { cert: await read('crt'), key: await read('key') });
    globalThis.afterSuite.unshift(proxy.close, () => void relay.close());
    return proxy;
  }

  /** Runs a script on a node. */
  onNode(name, script) {
    return this.#nodes.find((node) => node.name === name).sh(script);
  }

  /** A default StorageClass, whose volumes are folders on the nodes. */
  async #addStorage() {
    await this.api.post('/apis/storage.k8s.io/v1/storageclasses', {
      metadata: { name: 'local', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
      provisioner: 'kubernetes.io/no-provisioner',
      volumeBindingMode: 'WaitForFirstConsumer',
    });
    for (const node of this.#nodes) {
      await node.sh(`mkdir -p /var/lib/volumes/{1..${VOLUMES_PER_NODE}}`);
      const here = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [node.name] }] };
      for (let number = 1; number <= VOLUMES_PER_NODE; number++) {
        await this.api.post('/api/v1/persistentvolumes', {
          metadata: { name: `${node.name}-volume-${number}` },
          spec: {
            storageClassName: 'local',
            accessModes: ['ReadWriteOnce'],
            capacity: { storage: '10Gi' },
            local: { path: `/var/lib/volumes/${number}` },
            nodeAffinity: { required: { nodeSelectorTerms: [here] } },
          },
        });
      }
    }
  }
}
