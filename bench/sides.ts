import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { applyAll } from '../src/dev/apply.js';
import { OURS, type Trial } from './benchmark.js';
import type { Child } from './child.js';
import { Fleet } from './fleet.js';
import { type Peer, type PeerName, preparePeer } from './peers/index.js';
import type { Rig, RigOptions } from './rig.js';

export const functionFile = (name: 'job' | 'wait'): string =>
  fileURLToPath(new URL(`functions/${name}.js`, import.meta.url));

/** One side on fresh servers, with nothing started yet. */
export interface Side {
  rig: Rig;
  /** Our watcher. A peer has none. */
  startWatcher: () => Child[];
  /** Starts one process that does the job under these names. A peer takes one name. */
  startJob: (names?: string[], env?: Record<string, string>) => Child;
}

const peers = new Map<string, Promise<Peer>>();

export async function openSide(trial: Trial, options: RigOptions = { reuse: trial.small }): Promise<Side> {
  const { side, say } = trial;
  if (side.startsWith(OURS)) {
    const rig = await trial.rig(options);
    return {
      rig,
      startWatcher: () => [rig.role(['watcher'])],
      startJob: (names = ['bench'], env = {}) =>
        rig.role(['worker', functionFile('job')], { env: { BENCH_NAMES: names.join(), ...env } }),
    };
  }
  const preparing = peers.get(side) ?? preparePeer(side as PeerName, { say });
  peers.set(side, preparing);
  const peer = await preparing;
  trial.versions[side] = peer.version;
  const rig = await trial.rig(options);
  const prerequisites = peer.prerequisites.map((manifest) => ({ manifest, where: side }));
  await applyAll(rig.hub, prerequisites, rig.signal);
  return {
    rig,
    startWatcher: () => [],
    startJob([name = 'bench'] = []) {
      const dir = join(rig.stack.dir, 'peers', name);
      mkdirSync(dir, { recursive: true });
      return rig.start(side, peer.command({ kubeconfig: rig.stack.env.KUBECONFIG, dir, name }));
    },
  };
}

/**
 * Has the side converge a few clusters in a separate namespace, so that no timing includes its start, its first list or
 * its connections.
 */
export async function warmUp(rig: Rig, count = 1): Promise<Fleet> {
  const fleet = await Fleet.open(rig, 'warm-up');
  await fleet.grow(count);
  return fleet;
}
