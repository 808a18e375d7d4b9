// Decides how one object stands on one member. Nothing here does I/O.
import type { MemberCluster } from '../../api/member-cluster.js';
import type { InventoryEntry } from '../../delivery/wire/inventory-report.js';
import { heldDeletionsOf } from '../status/deletions.js';
import { whySkipped } from '../status/wait.js';
import type { Wish } from './intent.js';
import type { Recorded } from './recorded.js';
import { COPY_STATES, type Finding, THEIRS } from './types.js';

/** What one function should do about the object on one member, and what its records say that it did. */
export interface Evidence {
  fn: string;
  wish?: Wish;
  recorded: Recorded[];
  /** Why the function does not run, if that is so. */
  standstill?: string;
}

/** A member's inventory entries for the object. `undefined` if it was not read, and a text if it could not be. */
export type Inventoried = InventoryEntry[] | string | undefined;

const isWell = ({ state }: Finding): boolean => state === 'healthy' || state === 'delivered' || state === 'theirs';
const isThere = ({ uid, gone }: InventoryEntry): boolean => uid !== undefined && !gone;
const phrase = (sentence: string): string => sentence.replace(/\.$/, '');

/** In place of a record that says nothing. */
function fromInventory(entry: InventoryEntry, isJudged: boolean): Recorded {
  const finding = (): Finding => {
    if (entry.left) return THEIRS;
    if (!entry.stamp || entry.drift) return { state: 'pending', message: 'its copy differs from what was sent' };
    return entry.verdict ?? { state: isJudged ? 'healthy' : 'delivered' };
  };
  return { uid: '', finding: finding(), content: entry.content };
}

/** Whether the records leave open what the function has sent. */
const isOpen = ({ wish, recorded }: Evidence): boolean =>
  recorded.some(({ unreadable }) => unreadable) || (recorded.length === 0 && wish?.meant === true && !wish.unreached);

function findingsOf(evidence: Evidence, inventory: Inventoried, isJudged: boolean): Finding[] {
  const { fn, wish, standstill } = evidence;
  const open = isOpen(evidence);
  if (open && !Array.isArray(inventory)) {
    const cause = inventory ?? 'its inventory was not read';
    return wish?.meant ? [{ state: 'unknown', message: `${fn} has no record of it, and ${cause}` }] : [];
  }
  const entries = Array.isArray(inventory) ? inventory.filter((each) => each.fn === fn && isThere(each)) : [];
  const sent = open && wish?.meant !== false ? entries.map((each) => fromInventory(each, isJudged)) : evidence.recorded;
  const findings = sent.flatMap(({ finding, content }): Finding[] => {
    if (!finding) return [];
    if (wish?.meant && wish.content && content !== wish.content && finding.state !== 'theirs') {
      const why = standstill ?? wish.delay ?? 'the change is yet to be sent';
      return [{ state: 'pending', message: `it was sent an earlier version: ${phrase(why)}` }];
    }
    if (standstill && isWell(finding)) return [{ state: 'unknown', message: phrase(standstill) }];
    return [{ ...finding, message: finding.message ?? entries[0]?.verdict?.message }];
  });
  if (findings.length > 0 || !wish?.meant) return findings;
  return [{ state: 'pending', message: phrase(standstill ?? wish.delay ?? 'it is yet to be sent') }];
}

function whyLeft(cluster: MemberCluster, { origin }: InventoryEntry): string {
  const [hold] = heldDeletionsOf(cluster);
  if (origin === 'adopted') return 'it was adopted, so it is never deleted';
  if (hold) return `deletions are held on the member: see "${hold.command}"`;
  if (cluster.status?.blockedDeletions?.length) return 'some deletions are blocked on the member: see DeletionsBlocked';
  return 'it has not been pruned';
}

export interface Case {
  cluster: MemberCluster;
  evidence: Evidence[];
  inventory: Inventoried;
  /** Why no courier serves the member, if that is so. */
  unserved?: string;
  /** Why a member gets nothing, if no sender has a cause of its own. */
  unsent: string;
  isJudged: boolean;
}

export function judge({ cluster, evidence, inventory, unserved, unsent, isJudged }: Case): Finding {
  const [worst] = evidence
    .flatMap((each) => findingsOf(each, inventory, isJudged))
    .sort((a, b) => COPY_STATES.indexOf(a.state) - COPY_STATES.indexOf(b.state));
  const away = unserved ? phrase(unserved) : whySkipped(cluster);
  if (worst && away && isWell(worst)) return { state: 'unknown', message: `it had the object, but now: ${away}` };
  if (worst && away && worst.state === 'pending') return { state: 'pending', message: away };
  if (worst) return worst;

  const left = Array.isArray(inventory) ? inventory.find((each) => isThere(each) && each.origin) : undefined;
  if (left) return { state: 'leftover', message: whyLeft(cluster, left) };
  const causes = evidence.flatMap(({ wish }) => (wish?.meant === false ? wish.why : []));
  return { state: 'excluded', message: causes.join('; ') || unsent };
}

/** How much a member's inventory would add to this finding. Higher is more, and 0 is nothing. */
export function needForInventory({ cluster, evidence }: Case, { state, message }: Finding): number {
  if (evidence.some(isOpen)) return 3;
  if (state === 'failed' || state === 'progressing') return message === undefined ? 3 : 0;
  if (state !== 'excluded') return 0;
  const { heldPropagations, blockedDeletions, removals, bundles } = cluster.status ?? {};
  return [heldPropagations, blockedDeletions, removals, bundles].some((each) => each?.length) ? 2 : 1;
}
