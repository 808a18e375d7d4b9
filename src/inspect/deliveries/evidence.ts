// A status on the hub stays as it is when whatever writes it has stopped. So a good state needs evidence that it is current.
import type { MemberCluster } from '../../api/member-cluster.js';
import { counted, formatName } from '../../platform/text/phrases.js';
import type { BlindSpots } from '../status/blind-spots.js';
import type { Health } from '../status/fleet.js';

/** Where one Propagation or bundle stands on one member. */
export interface MemberState {
  cluster: MemberCluster;
  state:
    | 'failed'
    | 'unhealthy'
    | 'offline'
    | 'unknown'
    | 'held'
    | 'pending'
    | 'progressing'
    | 'removing'
    | 'waiting'
    | 'paused'
    | 'synced'
    | 'healthy';
  message: string;
}

export interface Summary {
  health: Health;
  message: string;
}

export const isWell = ({ state }: MemberState): boolean => state === 'synced' || state === 'healthy';

export class Evidence {
  /** `standstill` says why what all members report may be stale. */
  constructor(
    private readonly blindSpots: BlindSpots,
    private readonly standstill: string | undefined,
  ) {}

  /** The member as it is, unless it claims to be well without evidence. */
  doubt<T extends MemberState>(member: T): T {
    if (!isWell(member)) return member;
    const { metadata, spec } = member.cluster;
    if (spec.paused) return { ...member, state: 'paused', message: 'Nothing is sent to it or checked.' };
    const why = this.blindSpots.courier(metadata) ?? this.standstill;
    return why ? { ...member, state: 'unknown', message: `Last reported as ${member.state}. ${why}` } : member;
  }

  /** The summary as it is, unless it says `ready` without evidence. */
  doubtSummary<T extends Summary>(summary: T, members: MemberState[]): T {
    if (summary.health !== 'ready') return summary;
    if (this.standstill) return { ...summary, health: 'unknown', message: this.standstill };
    const [first, ...rest] = members.filter(({ state }) => state === 'unknown');
    if (!first) return summary;
    const message = `Nothing current is known of ${counted(rest.length + 1, 'member')}. ${formatName(first.cluster.metadata)}: ${first.message}`;
    return { ...summary, health: 'unknown', message };
  }
}
