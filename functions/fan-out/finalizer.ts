import { ApiError, type Context, Propagation } from 'clusterbus';
import { deletesOnRemoval, FINALIZER, hasFinalizer } from './scope.js';

type Hub = Pick<Context, 'get' | 'patch'>;

/** By the Propagation in a shared list, so that the runs for all members make one request. Only a success is kept. */
const attempts = new WeakMap<Propagation, Promise<boolean>>();

/**
 * Makes sure that a Propagation with `onRemoval: Delete` has its finalizer before any of its objects is sent.
 * `fan-out-status` adds it too, but may be later. Returns false if a Propagation has changed since it was listed.
 */
export async function ensureFinalizers(hub: Hub, propagations: readonly Propagation[]): Promise<boolean> {
  for (const propagation of propagations.filter((each) => deletesOnRemoval(each) && !hasFinalizer(each))) {
    const attempt = attempts.get(propagation) ?? addFinalizer(hub, propagation);
    attempts.set(propagation, attempt);
    let added = false;
    try {
      added = await attempt;
    } finally {
      if (!added) attempts.delete(propagation);
    }
    if (!added) return false;
  }
  return true;
}

async function addFinalizer(hub: Hub, propagation: Propagation): Promise<boolean> {
  const { name, uid, generation } = propagation.metadata;
  // The listed copy may have an older status, and so an older resource version.
  const stored = await hub.get(Propagation, name);
  if (stored?.metadata.uid !== uid || stored.metadata.generation !== generation) return false;
  if (hasFinalizer(stored)) return true;
  const { resourceVersion, finalizers = [] } = stored.metadata;
  try {
    await hub.patch(stored, { metadata: { resourceVersion, finalizers: [...finalizers, FINALIZER] } });
    return true;
  } catch (error) {
    if (error instanceof ApiError && [404, 409].includes(error.code)) return addFinalizer(hub, propagation);
    throw error;
  }
}
