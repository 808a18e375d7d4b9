import { restClient } from '../rest.js';

/** A kind cluster that the user has created. It has the public members of `Cluster`. */
export class KindCluster {
  #shell;
  #kindName;

  constructor(name, engine, prefix) {
    this.name = name;
    this.#shell = engine.shell;
    this.#kindName = `${prefix}-${name}`;
  }

  async start() {
    this.kubeconfig = await this.#shell.sh(`kind get kubeconfig --name ${this.#kindName}`);
    this.api = restClient(this.kubeconfig);
    const format = '{{.NetworkSettings.Networks.kind.IPAddress}}';
    this.address = await this.#shell.sh(`docker inspect --format '${format}' ${this.#kindName}-control-plane`);
  }

  async load(...images) {
    await this.#shell.sh(`kind load docker-image --name ${this.#kindName} ${images.join(' ')}`);
  }

  onNode(name, script) {
    return this.#shell.sh(`docker exec --interactive ${name} bash -eo pipefail`, { input: script });
  }
}
