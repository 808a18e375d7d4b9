// The admitted members in a record: short ids, in groups that share a wave and a time.
import { hash } from 'node:crypto';
import type { MemberCluster } from 'clusterbus';
import type { RolloutRecord } from './record.js';

type Groups = NonNullable<RolloutRecord['admissions']>;

export interface Admission {
  wave: string;
  at: number;
  /** The member has been seen healthy at the revision. */
  proven?: boolean;
}

/** 60 bits of the UID's hash. A MemberCluster that is made anew has another id, and so inherits no admission. */
export const idOf = ({ metadata }: MemberCluster): string => hash('sha256', metadata.uid, 'base64url').slice(0, 10);

const NONE: ReadonlyMap<string, Admission> = new Map();
/** All members of a batch ask about the same record. */
const unpacked = new WeakMap<Groups, ReadonlyMap<string, Admission>>();

/** The admissions by id, in the record's order. */
export function admissionsOf({ admissions: groups }: RolloutRecord): ReadonlyMap<string, Admission> {
  if (!groups) return NONE;
  const known = unpacked.get(groups);
  if (known) return known;
  const admissions = new Map<string, Admission>();
  for (const { wave, at, proven, members } of groups) {
    const admission = { wave, at: Date.parse(at), proven };
    for (const id of members.split(' ')) admissions.set(id, admission);
  }
  unpacked.set(groups, admissions);
  return admissions;
}

export function packAdmissions(admissions: Iterable<readonly [string, Admission]>): Groups {
  const groups = new Map<string, Admission & { ids: string[] }>();
  for (const [id, admission] of admissions) {
    const key = `${admission.wave} ${admission.at} ${admission.proven ?? false}`;
    const group = groups.get(key) ?? { ...admission, ids: [] };
    group.ids.push(id);
    groups.set(key, group);
  }
  return [...groups.values()].map(({ wave, at, proven, ids }) => ({
    wave,
    at: new Date(at).toISOString(),
    ...(proven && { proven }),
    members: ids.join(' '),
  }));
}
