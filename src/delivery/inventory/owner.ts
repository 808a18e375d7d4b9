// A member names the one MemberCluster, of one hub, that may send to it (G15). Two would each prune what the other
// sends, and each put back its own version of an object for ever.
import type { NamespacedName } from '../../platform/kube/object.js';
import { formatName } from '../../platform/text/phrases.js';
import { clip, printable } from '../../platform/text/text.js';

export const OWNER = 'clusterbus-owner';

/** What an executor knows of the hub that it acts for. */
export interface Hub {
  /** The UID of its kube-system namespace. An agent does not learn it from a courier of the first release. */
  uid?: string;
  /** Whether it has this MemberCluster. In doubt, true. */
  has(member: NamespacedName): Promise<boolean>;
}

/** `hub` is the UID of the hub's kube-system namespace, or ''. */
export interface Owner {
  hub: string;
  namespace: string;
  name: string;
}

export function ownerIn(configMap: { data?: Record<string, unknown> } | undefined): Owner | undefined {
  const [hub = '', namespace = '', name = ''] = ['hub', 'namespace', 'name'].map((key) => {
    const value = configMap?.data?.[key];
    return typeof value === 'string' ? printable(clip(value, 253)) : '';
  });
  return configMap && { hub, namespace, name };
}

/** The data of the ConfigMap `OWNER`. */
export const ownerData = (hub: Hub, { namespace = '', name }: NamespacedName): Record<string, string> => ({
  version: '1',
  hub: hub.uid ?? '',
  namespace,
  name,
});

/**
 * Why `member` must leave a cluster that has this owner alone. An owner that its hub has deleted
 * gives way to another MemberCluster of that hub.
 */
export async function refusalFor(
  { hub: ownersHub, namespace, name }: Owner,
  hub: Hub,
  member: NamespacedName,
): Promise<string | undefined> {
  const owner = `the MemberCluster ${clip(formatName({ namespace, name }), 120)}`;
  if (ownersHub && hub.uid && ownersHub !== hub.uid) {
    const fix = `delete that, and then the ConfigMap clusterbus-system/${OWNER} on the member`;
    return `it belongs to ${owner} of the hub with the kube-system UID ${clip(ownersHub, 36)}: to hand it over, ${fix}`;
  }
  const isOwn = namespace === member.namespace && name === member.name;
  if (isOwn || !(await hub.has({ namespace, name }))) return undefined;
  return `it is registered twice, and belongs to ${owner}: delete one of the two`;
}
