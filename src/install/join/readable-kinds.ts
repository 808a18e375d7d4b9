import { pluralOf } from '../../api/crds.js';
import type { FunctionRegistration } from '../../api/registration.js';
import { groupOf, kindId, kindOfId } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import { printable } from '../../platform/text/text.js';
import type { Sendable } from '../manifests/member-account.js';

/** The kinds in the functions' `reads`. It tells the member's owner who reads each. */
export async function readableKinds(
  hub: Kube,
  registrations: readonly FunctionRegistration[],
  { member, say }: { member?: Kube; say: (message: string) => void },
): Promise<Sendable[]> {
  const declared = registrations.flatMap(({ metadata, spec }) =>
    (spec.reads ?? []).map((kind) => ({ fn: metadata.name, id: kindId(kind), kind })),
  );
  const kinds: Sendable[] = [];
  for (const [id, kind] of new Map(declared.map(({ id, kind }) => [id, kind]))) {
    const served = (await member?.discovery.find(kindOfId(id))) ?? (await hub.discovery.find(kindOfId(id)));
    const [group, plural] = [groupOf(kind.apiVersion), served?.plural ?? kind.plural ?? pluralOf(kind.kind)];
    // A function writes its own registration, so this also refuses wildcards, subresources and another kind's plural.
    const isPlain = /^[a-z0-9.-]*$/.test(group) && /^[a-z0-9-]+$/.test(plural);
    if (id === 'Secret' || !isPlain || (!served && (await hub.discovery.servesPlural(group, plural)))) {
      say(`${printable(id)} gets no right to be read: check its spelling. Secrets are never read.`);
      continue;
    }
    const readers = declared.filter((each) => each.id === id).map(({ fn }) => fn);
    say(`The account may get and list all ${plural} in the member, for ${readers.join(', ')}.`);
    kinds.push({ group, plural, readOnly: true });
  }
  return kinds;
}
