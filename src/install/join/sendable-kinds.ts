import { Namespace } from '../../api/core.js';
import { pluralOf } from '../../api/crds.js';
import { Propagation } from '../../api/propagation.js';
import { FunctionRegistration } from '../../api/registration.js';
import { groupOf, kindId, kindOfId } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import { grantingRules, type Sendable } from '../manifests/member-account.js';
import { readableKinds } from './readable-kinds.js';

/**
 * The kinds that may be sent to a member of this namespace, or read in it. The member's labels are ignored, so that
 * changing them needs no new install. If `member` is given, its API server is asked first for each kind's plural.
 */
export async function sendableKinds(
  hub: Kube,
  namespace: string,
  { member, say }: { member?: Kube; say: (message: string) => void },
): Promise<Sendable[]> {
  const propagations = await hub.list<Propagation>(Propagation);
  const registrations = await hub.list<FunctionRegistration>(FunctionRegistration);
  const propagated = propagations.flatMap(({ spec }) =>
    spec.clusterNamespaces.includes(namespace) ? spec.resources : [],
  );
  const sent = [Namespace, ...registrations.flatMap(({ spec }) => spec.sends)];
  const sendsSecrets = propagated.some((each) => kindId(each) === 'Secret');
  const kinds: Sendable[] = [];
  for (const [id, kind] of new Map([...propagated, ...sent].map((each) => [kindId(each), each]))) {
    // Only a Propagation gives rights on Secrets, and a wildcard in RBAC would cover them.
    if (id.includes('*') || (id === 'Secret' && !sendsSecrets)) continue;
    const served =
      (await member?.discovery.find(kind)) ??
      (await hub.discovery.find(kind)) ??
      (await hub.discovery.find(kindOfId(id)));
    const [group, plural] = [groupOf(kind.apiVersion), served?.plural ?? pluralOf(kind.kind)];
    if (served?.namespaced === false && !sent.some((each) => kindId(each) === id)) {
      say(`${id} gets no rights: it is cluster-scoped, and a Propagation sends only namespaced kinds.`);
    } else if (!served && (await hub.discovery.servesPlural(group, plural))) {
      say(`${id} gets no rights: ${plural} are of another kind. Check its spelling and its capitals.`);
    } else {
      if (!served) say(`The hub does not serve ${id}, so the RBAC takes its plural to be ${plural}.`);
      kinds.push({ group, plural });
    }
  }
  if (sendsSecrets) say('A Propagation names Secrets, so the account may read and write every Secret in the member.');
  if (grantingRules(kinds).length > 0) {
    say('Roles or bindings are sent, so the RBAC has "escalate" or "bind": the hub can grant any right in the member.');
  }
  return [...kinds, ...(await readableKinds(hub, registrations, { member, say }))];
}
