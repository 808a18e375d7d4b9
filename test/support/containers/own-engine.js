import { scratchFolder } from '../../../dist/src/testing/scratch.js';
import { userEnv } from '../checkout.js';
import { Shell } from './shell.js';

/** The engine that the user's `docker` talks to. It pulls published images. */
export class OwnEngine {
  #scratch;

  async start() {
    this.#scratch = await scratchFolder();
    this.shell = new Shell(this.#scratch.dir, userEnv());
    await this.shell.sh('docker version');
  }

  async provide(name) {
    await this.shell.sh(`docker image inspect ${name} &> /dev/null || docker pull ${name}`);
  }

  async fillVolume() {
    // Containers on this engine can download what they need.
  }

  async stop() {
    await this.#scratch?.remove();
  }
}
