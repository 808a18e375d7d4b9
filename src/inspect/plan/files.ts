import { BundleContent } from '../../api/bundle-content.js';
import { FleetBundle } from '../../api/fleet-bundle.js';
import { parseBundle, refusal } from '../../install/pack/bundle-spec.js';
import { packBundles } from '../../install/pack/pack.js';
import { ownEndpoint } from '../../platform/auth/own-kubeconfig.js';
import { UsageError } from '../../platform/errors.js';
import { kindId } from '../../platform/kube/kind-name.js';
import { Kube } from '../../platform/kube/kube.js';
import { type Located, readManifests } from '../../platform/kube/manifest-files.js';
import type { Settings } from '../../platform/process/settings.js';
import { type PropagationInput, readPropagations } from './input.js';

export interface BundleInput {
  /** Packed. `spec` has its defaults, and `document` does not. */
  bundles: { spec: FleetBundle['spec']; document: Located }[];
  contents: BundleContent[];
}

/** What the user's files hold. */
export interface PlanInput extends BundleInput {
  propagations: PropagationInput;
  /** The number of objects of other kinds. */
  others: number;
  warnings: string[];
}

/** Reads and checks the files, and packs their bundles. It asks the hub only for a content that the files lack. */
export async function readPlanInput(files: readonly string[], settings: Settings): Promise<PlanInput> {
  const given = readManifests(...files);
  const propagations = readPropagations(given);
  const warnings: string[] = [];
  let hub: Kube | undefined;
  const objects = await packBundles(given, {
    warn: (text) => warnings.push(text),
    contentOf: (name) =>
      (hub ??= new Kube(ownEndpoint(settings), settings)).get({ ...BundleContent, metadata: { name } }),
  }).finally(() => hub?.close());

  const bundles: BundleInput['bundles'] = [];
  for (const document of objects.filter(({ manifest }) => manifest.kind === FleetBundle.kind)) {
    const { name } = document.manifest.metadata;
    if (bundles.some((each) => each.document.manifest.metadata.name === name))
      throw refusal(document, 'it is given twice: keep one');
    bundles.push({ document, spec: await parseBundle(document) });
  }
  if (propagations.specs.size + bundles.length === 0)
    throw new UsageError(`there is no Propagation in ${files.join(' or ')}, and no FleetBundle`);
  const contents = objects.flatMap(({ manifest }) =>
    kindId(manifest) === kindId(BundleContent) ? (manifest as unknown as BundleContent) : [],
  );
  const others = objects.length - propagations.documents.length - bundles.length - contents.length;
  return { propagations, bundles, contents, others, warnings };
}
