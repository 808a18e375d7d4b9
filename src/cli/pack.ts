import { FleetBundle } from '../api/fleet-bundle.js';
import { hasSecretData, isSecret } from '../delivery/executor/special-kinds.js';
import { refusal } from '../install/pack/bundle-spec.js';
import { packBundles } from '../install/pack/pack.js';
import { UsageError } from '../platform/errors.js';
import { readManifests } from '../platform/kube/manifest-files.js';
import { say } from './print/output.js';
import { printManifests } from './print/yaml.js';

/** Prints the file's objects with each FleetBundle packed, or nothing if one of them is wrong. */
export async function pack(file: string): Promise<void> {
  const objects = readManifests(file);
  const names = new Set<string>();
  for (const each of objects) {
    const { manifest } = each;
    if (isSecret(manifest) && hasSecretData(manifest))
      throw refusal(each, 'pack never prints the data of a Secret: apply it from a file of its own');
    if (manifest.kind !== FleetBundle.kind) continue;
    if (names.has(manifest.metadata.name)) throw refusal(each, 'it is given twice: keep one');
    names.add(manifest.metadata.name);
  }
  const packed = await packBundles(objects, { warn: (text) => say(`warning: ${text}`) });
  if (names.size === 0) throw new UsageError(`there is no FleetBundle in ${file}`);
  printManifests(packed.map(({ manifest }) => manifest));
}
