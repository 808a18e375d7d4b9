import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { tryLock } from '../../../dist/src/dev/folder/lock.js';
import { digest } from '../../../dist/src/platform/text/json.js';
import { tool } from '../tools.js';
import { PRELUDE } from './base-images.js';
import { CACHE } from './cache.js';
import { Host } from './host.js';

/** The engine's images and build cache outlast a run. */
const DATA = join(CACHE, 'docker');

/** A Docker engine on a host of its own. `shell` has `docker` and `docker compose`. */
export class Engine {
  #release;

  async start() {
    const host = (this.shell = await Host.start('engine'));
    const lock = await tryLock(`${DATA}.lock`);
    if (typeof lock === 'number') throw new Error(`Process ${lock} is using ${DATA}. Run one such test at a time.`);
    this.#release = lock;

    mkdirSync(join(host.dir, '.docker/cli-plugins'), { recursive: true });
    symlinkSync(await tool('docker-compose'), join(host.dir, '.docker/cli-plugins/docker-compose'));
    host.env.DOCKER_BUILDKIT = '0';
    await host.write('/etc/docker/daemon.json', { 'data-root': DATA, dns: ['127.0.0.1'] });
    host.daemon('dockerd', [], { env: { DOCKER_TMPDIR: '/run/docker-tmp' } });
    await host.untilSucceeds('docker version');
    // A run that was killed leaves its containers in the engine's data.
    await host.sh(`docker ps --all --quiet | xargs -r docker rm --force
      docker network prune --force; docker volume ls --quiet | xargs -r docker volume rm
      docker image prune --all --force --filter until=168h`);
  }

  /** Makes a published image available. `recipe()` gives one of base-images.js. */
  async provide(name, recipe) {
    const { script, changes } = await recipe();
    const assembled = `assembled:${digest([PRELUDE, script, changes])}`;
    await this.shell.sh(`
      if ! docker image inspect ${assembled} &> /dev/null; then
        cd "$(mktemp -d -p .)"; chmod 755 .; umask 022
        ${PRELUDE}
        ${script}
        tar -c . | docker import ${changes.map((change) => `--change '${change}'`).join(' ')} - ${assembled}
      fi
      docker tag ${assembled} ${name}`);
  }

  /** Puts files in a volume, in place of the downloads that a container would make. `files` has each one's source. */
  async fillVolume(volume, files) {
    const folder = await this.shell.sh(`docker volume inspect --format '{{.Mountpoint}}' ${volume}`);
    for (const [path, source] of Object.entries(files)) await this.shell.sh(`install -D ${source} ${folder}/${path}`);
  }

  async stop() {
    await this.shell?.stop();
    await this.#release?.();
  }
}
