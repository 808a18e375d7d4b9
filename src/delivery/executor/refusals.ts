// Tells apart the ways in which a member refuses an object. The words of a refusal are for people: a policy can say
// anything. So this goes by the refusal's structured causes, and by asking the member.
import { ApiError, type Cause, hasCode } from '../../platform/kube/api-error.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { KubeObject, Manifest } from '../../platform/kube/object.js';
import type { Call } from '../../platform/kube/transport.js';

/** Two items of a list have one key, or one has none. A server gives no cause for this, since it takes it for an error of its own. */
export const hasRepeatedKey = (error: unknown): boolean =>
  hasCode(error, 500) &&
  /^failed to create typed \w+ object .*(duplicate entries|associative list)/s.test(error.message);

/**
 * The fields that the server's own validation refused. An admission policy names no field. A webhook may, but the
 * server puts the webhook's name first.
 */
export const invalidFields = (error: unknown): readonly Cause[] =>
  hasCode(error, 422) && !error.message.startsWith('admission webhook ') ? error.causes : [];

interface ServiceSpec {
  clusterIP?: string;
  clusterIPs?: string[];
  healthCheckNodePort?: number;
  ports?: { nodePort?: number }[];
}

/** A Service gives back its address and node ports when it is deleted, so a dry run must not ask for those. */
function withoutHeld(manifest: Manifest, existing: KubeObject): Manifest {
  const [wanted, live] = [manifest, existing].map((each) => (each as { spec?: ServiceSpec }).spec);
  if (kindId(manifest) !== 'Service' || !wanted || !live) return manifest;
  const held = new Set([live.healthCheckNodePort, ...(live.ports ?? []).map(({ nodePort }) => nodePort)]);
  const spec = {
    ...wanted,
    ...(wanted.clusterIP === live.clusterIP &&
      live.clusterIP !== 'None' && { clusterIP: undefined, clusterIPs: undefined }),
    ...(held.has(wanted.healthCheckNodePort) && { healthCheckNodePort: undefined }),
    ports: wanted.ports?.map((port) => (held.has(port.nodePort) ? { ...port, nodePort: undefined } : port)),
  };
  return { ...manifest, spec };
}

/** Why the member would refuse to create the object, if `existing` were gone. */
export async function refusalToCreate(
  kube: Kube,
  manifest: Manifest,
  existing: KubeObject,
  call: Call,
): Promise<ApiError | undefined> {
  try {
    await kube.create(withoutHeld(manifest, existing), { ...call, dryRun: true });
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiError) || error.code >= 500) throw error;
    return error.reason === 'AlreadyExists' ? undefined : error;
  }
}

/** Whether an update's refusal may be for an immutable field. It is, if the same values are valid in a new object. */
export const refusesValue = (error: unknown): boolean =>
  invalidFields(error).some(({ reason }) => reason === 'FieldValueInvalid' || reason === 'FieldValueForbidden');
