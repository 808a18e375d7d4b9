import { describeForeign, isGenerated, type LiveCrd } from '../api/crd-origin.js';
import type { Crd } from '../api/crds.js';
import { sleep } from '../platform/async/time.js';
import { hasCode } from '../platform/kube/api-error.js';
import type { Kube } from '../platform/kube/kube.js';
import type { Condition, KubeObject, Manifest } from '../platform/kube/object.js';

export const MANAGER = 'clusterbus-dev';
const SERVE_TIMEOUT = 60_000;
const ATTEMPTS = 5;

interface InstalledCrd extends KubeObject {
  spec: { group: string; names: { kind: string } };
  status?: { conditions?: Condition[] | null };
}

/**
 * For a few seconds after a CRD becomes `Established`, the API server delays each create by 2 s to let its other
 * replicas catch up. A local hub has no other replicas, so this moves the condition's time back. Returns false if the
 * CRD changed meanwhile.
 */
async function backdate(hub: Kube, crd: InstalledCrd, signal?: AbortSignal): Promise<boolean> {
  const lastTransitionTime = new Date(Date.now() - 3000).toISOString().replace(/\.\d+/, '');
  const isRecent = (each: Condition): boolean =>
    each.type === 'Established' && (each.lastTransitionTime ?? '') > lastTransitionTime;
  if (!crd.status?.conditions?.some(isRecent)) return true;
  const conditions = crd.status.conditions.map((each) => (isRecent(each) ? { ...each, lastTransitionTime } : each));
  const patch = { metadata: { resourceVersion: crd.metadata.resourceVersion }, status: { conditions } };
  try {
    await hub.patch(crd, patch, { manager: MANAGER, status: true, signal });
    return true;
  } catch (error) {
    if (hasCode(error, 409)) return false;
    throw error;
  }
}

async function waitUntilServed(hub: Kube, crd: Manifest, signal?: AbortSignal): Promise<void> {
  for (const deadline = Date.now() + SERVE_TIMEOUT; Date.now() < deadline;) {
    await sleep(25, signal);
    const live = await hub.get<InstalledCrd>(crd, { signal });
    const condition = (type: string) => live?.status?.conditions?.find((each) => each.type === type);
    const names = condition('NamesAccepted');
    if (names?.status === 'False') throw new Error(`the hub refuses the CRD ${crd.metadata.name}: ${names.message}`);
    if (live && condition('Established')?.status === 'True' && (await backdate(hub, live, signal))) {
      if (await hub.discovery.find({ apiVersion: `${live.spec.group}/*`, kind: live.spec.names.kind }, { signal }))
        return;
    }
  }
  throw new Error(`the hub does not serve the CRD ${crd.metadata.name} after ${SERVE_TIMEOUT / 1000} s`);
}

/** Applies CRDs over whatever is there, and waits until the hub serves their kinds. */
export async function installCrds(hub: Kube, crds: readonly Manifest[], signal?: AbortSignal): Promise<void> {
  await Promise.all(
    crds.map(async (crd) => {
      await hub.apply(crd, { manager: MANAGER, signal });
      await waitUntilServed(hub, crd, signal);
    }),
  );
}

/** Installs a CRD. Returns false, and changes nothing, if the hub has one of that name and `mayReplace` refuses it. */
export async function installCrdIf(
  hub: Kube,
  crd: Manifest,
  mayReplace: (live: LiveCrd) => boolean | Promise<boolean>,
  signal?: AbortSignal,
): Promise<boolean> {
  for (let attempt = 1; ; attempt++) {
    const live = await hub.get<LiveCrd>(crd, { signal });
    if (live && !(await mayReplace(live))) return false;
    // The resourceVersion makes the write fail if the CRD has changed since it was checked. If there was no CRD, it is
    // '1': a create ignores that, and a CRD that has appeared meanwhile never has it.
    const metadata = { ...crd.metadata, resourceVersion: live?.metadata.resourceVersion ?? '1' };
    try {
      await installCrds(hub, [{ ...crd, metadata }], signal);
      return true;
    } catch (error) {
      if (!hasCode(error, 409) || attempt === ATTEMPTS) throw error;
    }
  }
}

/** Installs the CRDs of users' kinds. If the hub has a CRD of the same name that someone else made, that one stays. */
export async function installOwnCrds(
  hub: Kube,
  crds: readonly Manifest[],
  { say, signal }: { say?: (message: string) => void; signal?: AbortSignal },
): Promise<void> {
  await Promise.all(
    crds.map(async (crd) => {
      const installed = await installCrdIf(hub, crd, (live) => isGenerated(live, crd as Crd), signal);
      if (!installed) say?.(`${describeForeign(crd.metadata.name)} The CRD stays as it is.`);
    }),
  );
}
