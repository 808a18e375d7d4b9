import { hasSecretData, isSecret } from '../../delivery/executor/special-kinds.js';
import type { Located } from '../../platform/kube/manifest-files.js';
import { named } from '../../platform/text/phrases.js';
import type { UnpackedSpec } from './bundle-spec.js';

/** Leaves out each Secret that an entry of `secrets` stands in for, and refuses any other that has data. */
export function resolveSecrets(objects: Located[], secrets: UnpackedSpec['template']['secrets']): Located[] {
  return objects.filter(({ manifest, where }) => {
    if (!isSecret(manifest)) return true;
    const [name, namespace] = [manifest.metadata.name, manifest.metadata.namespace || 'default'];
    if (secrets.some((each) => each.name === name && each.namespace === namespace)) return false;
    if (!hasSecretData(manifest)) return true;
    throw new Error(
      `${where}: ${named('Secret', { namespace, name })} has data, which must not be in a bundle. Put the data in a ` +
        "Secret in the hub's clusterbus-system with the label clusterbus.io/deliverable=true, and add this to " +
        `spec.template.secrets. It then takes this Secret's place:\n  - { from: ${name}, namespace: ${namespace}, name: ${name} }`,
    );
  });
}
