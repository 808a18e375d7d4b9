// An API server serves streaming lists, and consistent reads from its cache, only if every member of its etcd tells it
// a version that reports a watch's progress correctly.
import type { Condition } from 'clusterbus';

/** What a member of etcd told a tenant. `version` is unset if it refused to say. */
export interface MemberVersion {
  endpoint: string;
  version?: string;
}

const FIX = 'upgrade etcd to 3.5.32, 3.6.12 or later';

const isBefore = (version: string, other: string): boolean => version.localeCompare(other, 'en', { numeric: true }) < 0;

const isTooOld = (version: string): boolean =>
  isBefore(version, '3.4.31') || (version.startsWith('3.5.') && isBefore(version, '3.5.13'));

/** The DataStore's condition `StreamingLists`, from the members that answered. */
export function streamingLists(members: MemberVersion[]): Pick<Condition, 'type' | 'status' | 'reason' | 'message'> {
  const type = 'StreamingLists';
  if (members.length === 0)
    return { type, status: 'Unknown', reason: 'NoAnswer', message: 'no member told its version' };
  const faulty = members.find(({ version }) => version === undefined || isTooOld(version));
  if (!faulty) return { type, status: 'True', reason: 'Supported', message: '' };
  const { endpoint, version } = faulty;
  const [reason, cause] =
    version === undefined ? ['StatusDenied', 'tells only root its version'] : ['EtcdTooOld', `is version ${version}`];
  const message = `etcd at ${endpoint} ${cause}, so tenants cannot stream lists: ${FIX}`;
  return { type, status: 'False', reason, message };
}
