// The two sides of the `spread` benchmarks, each of which brings the hub's new namespaces to the simulated members.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { MemberCluster } from '../../src/api/member-cluster.js';
import { inParallel } from '../../src/platform/async/parallel.js';
import { sleep } from '../../src/platform/async/time.js';
import { type Child, settle } from '../child.js';
import type { Rig } from '../rig.js';
import { until } from '../until.js';
import { Answers } from './answers.js';
import { addMember, AFTERMATH, hasCondition, isSynced, type Roles } from './fan-out.js';
import { isReachable, type Simulated } from './simulated.js';

export const DIRECT = 'direct';

export interface Spreader {
  /** The processes that are idle at rest. A courier is not, since it probes. */
  idleAtRest: Child[];
  /** Milliseconds after the last answer in which all that follows from a change is done. */
  aftermath: number;
  /** Waits until each reachable member has answered one more namespace. It asks nothing of any server. */
  answered: () => Promise<void>;
  /** Waits until the hub shows the members as they are. It lists them, so call it outside what is timed or counted. */
  reported: (options: { outage: boolean }) => Promise<void>;
}

export async function spreadDirectly(rig: Rig, { kubeconfigs }: Simulated, script = 'direct.js'): Promise<Spreader> {
  const file = join(rig.stack.dir, 'kubeconfigs.json');
  await writeFile(file, JSON.stringify(kubeconfigs));
  const args = [fileURLToPath(new URL(script, import.meta.url)), rig.env.KUBECONFIG, file];
  const direct = rig.start(DIRECT, { program: process.execPath, args, env: {} });
  await direct.says(/watching/);
  return { idleAtRest: [direct], aftermath: 0, answered: () => Promise.resolve(), reported: () => Promise.resolve() };
}

const PREFIX = 'member-';
export const memberName = (index: number): string => PREFIX + String(index);

const isUp = (member: MemberCluster): boolean =>
  hasCondition(member, 'Provisioned') && hasCondition(member, 'Ready') && isSynced(member);

/** Imports the members, and waits until they are all up. */
export async function spreadWith(roles: Roles, rig: Rig, { kubeconfigs, timeout }: Simulated): Promise<Spreader> {
  const { hub, signal } = rig;
  const idleAtRest = [roles.watcher, roles.worker];
  const answers = await Answers.listen(rig);
  const hubShows = async (what: string, holds: (member: MemberCluster, index: number) => boolean): Promise<void> => {
    const allHold = async (): Promise<boolean> => {
      const began = performance.now();
      const members = await hub.list<MemberCluster>(MemberCluster, { signal });
      const right = members.filter((member) => holds(member, Number(member.metadata.name.slice(PREFIX.length))));
      if (right.length === kubeconfigs.length) return true;
      // Listing a large fleet takes CPU from the roles, so it gets a tenth of the time.
      await sleep(9 * (performance.now() - began), signal);
      return false;
    };
    await until(what, allHold, signal, timeout);
  };

  await inParallel([...kubeconfigs.entries()], ([index, text]) => addMember(rig, memberName(index), text));
  await hubShows('all members are Provisioned, Ready and Synced', isUp);
  await settle(idleAtRest, signal);
  answers.forget();
  return {
    idleAtRest,
    aftermath: AFTERMATH,
    async answered() {
      let waiting = [...kubeconfigs.keys()].filter(isReachable).map(memberName);
      const allAnswered = (): boolean => {
        waiting = waiting.filter((name) => answers.confirmedBy(name) === 0);
        return waiting.length === 0;
      };
      await until('each reachable member has answered', allAnswered, signal, timeout);
      answers.forget();
    },
    reported: ({ outage }) =>
      hubShows('the reachable members are Synced, and the others are not Ready', (member, index) =>
        isReachable(index) ? isUp(member) : !outage || hasCondition(member, 'Ready', 'False'),
      ),
  };
}
