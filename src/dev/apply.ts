import { isDeepStrictEqual } from 'node:util';
import { FIELDS_DIGEST, isGenerated, type LiveCrd, schemaWriters } from '../api/crd-origin.js';
import { messageOf } from '../platform/errors.js';
import { groupOf, kindId } from '../platform/kube/kind-name.js';
import type { Kube } from '../platform/kube/kube.js';
import type { Located } from '../platform/kube/manifest-files.js';
import type { Manifest } from '../platform/kube/object.js';
import { clip } from '../platform/text/text.js';
import type { MaybeExample } from './example-fleet.js';
import { installCrdIf, installCrds, MANAGER } from './install-crds.js';

const CONCURRENCY = 32;
const SHOWN = 10;

const isNamespace = ({ manifest }: Located): boolean => kindId(manifest) === 'Namespace';
const isCrd = ({ manifest }: Located): boolean => kindId(manifest) === 'CustomResourceDefinition.apiextensions.k8s.io';

function defines({ manifest }: Located, { apiVersion, kind }: Manifest): boolean {
  const spec = manifest.spec as { group?: unknown; names?: { kind?: unknown } } | undefined;
  return spec?.group === groupOf(apiVersion) && spec.names?.kind === kind;
}

/** Whether a file's CRD may replace `live`. It may if it changes nothing, or if clusterbus installed `live`. */
async function mayReplace(hub: Kube, live: LiveCrd, crd: Manifest, signal: AbortSignal): Promise<boolean> {
  const next = await hub.apply<LiveCrd>(crd, { manager: MANAGER, dryRun: true, signal });
  if (isDeepStrictEqual(next.spec, live.spec) || isGenerated(live, next)) return true;
  // A CRD from `manifests --crds` may replace only a generated one, like the function that it came from.
  if (crd.metadata.annotations?.[FIELDS_DIGEST]) return false;
  const writers = schemaWriters(live);
  return writers.length > 0 && writers.every((writer) => writer === MANAGER);
}

/** Leaves out the example fleet's CRDs that the hub has already. */
async function withoutInstalledExampleCrds(
  hub: Kube,
  objects: MaybeExample[],
  signal: AbortSignal,
): Promise<Located[]> {
  const exampleCrds = objects.filter((each) => each.example && isCrd(each));
  const installed = new Set<Located>();
  for (const each of exampleCrds) if (await hub.get(each.manifest, { signal })) installed.add(each);
  return objects.filter((each) => !installed.has(each));
}

/** Calls `work` for each object. If any calls fail, it then throws one error that lists them. */
async function tryEach(objects: Located[], work: (manifest: Manifest) => Promise<unknown>): Promise<void> {
  const refusals: string[] = [];
  for (let from = 0; from < objects.length; from += CONCURRENCY) {
    const batch = objects.slice(from, from + CONCURRENCY).map(({ manifest, where }) =>
      work(manifest).then(
        () => [],
        (error: unknown) => {
          // The server's message may quote a Secret's value, so that part is cut.
          const cause =
            kindId(manifest) === 'Secret' ? messageOf(error).replace(/(value|got)\b:? .*/is, '$1 …') : messageOf(error);
          return [`${where}: ${manifest.kind} ${manifest.metadata.name}: ${clip(cause, 1000)}`];
        },
      ),
    );
    refusals.push(...(await Promise.all(batch)).flat());
  }
  if (refusals.length > SHOWN) refusals.splice(SHOWN, Infinity, `and ${refusals.length - SHOWN} more`);
  if (refusals.length > 0) throw new Error(refusals.join('\n'));
}

/**
 * Applies all the objects, or none: the hub checks each in a dry run first.
 * CRDs go first, then namespaces. Of two objects with one name, the later counts.
 */
export async function applyAll(hub: Kube, given: MaybeExample[], signal: AbortSignal): Promise<void> {
  const identity = ({ manifest: { metadata, ...kind } }: Located): string =>
    `${kindId(kind)} ${metadata.namespace || 'default'} ${metadata.name}`;
  const distinct = [...new Map(given.map((each) => [identity(each), each])).values()];
  const objects = await withoutInstalledExampleCrds(hub, distinct, signal);
  const crds = objects.filter(isCrd);
  const namespaces = objects.filter(isNamespace);
  const others = objects.filter((each) => !isCrd(each) && !isNamespace(each));
  const newNamespaces = new Set(namespaces.map(({ manifest }) => manifest.metadata.name));

  const write = async (manifest: Manifest, dryRun: boolean): Promise<void> => {
    const { namespaced } = await hub.discovery.require(manifest, { signal });
    let namespace = namespaced ? manifest.metadata.namespace || 'default' : undefined;
    // A dry run needs its namespace to exist. If that is still to be created, the dry run uses kube-public.
    if (dryRun && namespace !== undefined && newNamespaces.has(namespace)) {
      const live = await hub.get({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }, { signal });
      if (!live) namespace = 'kube-public';
    }
    const metadata = { ...manifest.metadata, namespace };
    await hub.apply({ ...manifest, metadata }, { manager: 'clusterbus-dev', dryRun, signal });
  };

  const added = new Set<Manifest>();
  const needsCrd = ({ manifest }: Located): boolean => crds.some((crd) => defines(crd, manifest));
  const replaced = new Map<Manifest, Manifest>();
  try {
    await tryEach(
      objects.filter((each) => !needsCrd(each)),
      (manifest) => write(manifest, true),
    );
    // The hub can validate custom objects only once their CRD is installed. If they fail, the CRD is rolled back.
    await tryEach(crds, async (crd) => {
      if (!(await hub.get(crd, { signal }))) added.add(crd);
      const checkAndRemember = async (live: LiveCrd): Promise<boolean> => {
        added.delete(crd);
        replaced.delete(crd);
        if (!(await mayReplace(hub, live, crd, signal))) return false;
        const metadata = { ...crd.metadata, annotations: live.metadata.annotations };
        replaced.set(crd, { ...crd, metadata, spec: live.spec });
        return true;
      };
      if (!(await installCrdIf(hub, crd, checkAndRemember, signal)))
        throw new Error(
          'the hub has another CRD of this name, which clusterbus did not make: to replace it, use kubectl',
        );
    });
    await tryEach(objects.filter(needsCrd), (manifest) => write(manifest, true));
  } catch (error) {
    await Promise.allSettled([...[...added].map((crd) => hub.delete(crd)), installCrds(hub, [...replaced.values()])]);
    throw new Error(`${messageOf(error)}\nNothing was applied.`, { cause: error });
  }
  await tryEach(namespaces, (manifest) => write(manifest, false));
  await tryEach(others, (manifest) => write(manifest, false));
}
