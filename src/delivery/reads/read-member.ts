import { ApiError } from '../../platform/kube/api-error.js';
import { messageOf } from '../../platform/errors.js';
import type { Endpoint } from '../../platform/kube/endpoint.js';
import { kindId } from '../../platform/kube/kind-name.js';
import { Kube } from '../../platform/kube/kube.js';
import { LimitError, MEMBER_LIMITS } from '../../platform/kube/limits.js';
import { type KubeObject, withoutManagedFields } from '../../platform/kube/object.js';
import type { Redactor } from '../../platform/text/redact.js';
import { type Query, unavailable } from './query.js';
import type { ResultBuffer } from './result.js';

/** A page of large objects can exceed the limit for one answer. The list then starts again with smaller pages. */
const PAGE_SIZES = [MEMBER_LIMITS.list.pageSize, 50, 8];

/**
 * Carries out a query at a member's API server, in a courier or an agent. It has a client of its own, so that a large
 * list does not count against the limits that decide whether the member is `Ready`.
 */
export async function readMember(
  { endpoint, silence }: { endpoint: Endpoint; silence: number },
  query: Query,
  result: ResultBuffer,
  signal: AbortSignal,
): Promise<void> {
  if (kindId(query) === 'Secret') throw new ApiError(403, 'KindNotAllowed', 'Secrets never travel on the bus');
  for (const pageSize of PAGE_SIZES) {
    const kube = new Kube(endpoint, {
      silence,
      limits: { ...MEMBER_LIMITS, list: { ...MEMBER_LIMITS.list, pageSize } },
    });
    try {
      for await (const objects of pagesOf(kube, query, signal))
        await result.addObjects(objects.map(withoutManagedFields));
      return;
    } catch (error) {
      const mayBeLargePage = error instanceof LimitError && query.name === undefined;
      if (!mayBeLargePage || pageSize === PAGE_SIZES.at(-1)) throw asApiError(error, kube.redactor);
      result.clear();
    } finally {
      kube.close();
    }
  }
}

async function* pagesOf(kube: Kube, query: Query, signal: AbortSignal): AsyncGenerator<KubeObject[]> {
  const { apiVersion, kind, name, ...scope } = query;
  if (name === undefined) {
    for await (const { items } of kube.pages({ apiVersion, kind }, { ...scope, signal })) yield items;
    return;
  }
  const object = await kube.get({ apiVersion, kind, metadata: { name, namespace: scope.namespace } }, { signal });
  yield object ? [object] : [];
}

function asApiError(error: unknown, redactor: Redactor): ApiError {
  const message = redactor.redact(messageOf(error));
  if (error instanceof ApiError) return new ApiError(error.code, error.reason, message);
  // The client throws this for a name, a selector or a missing namespace that no request could be made of.
  return error instanceof TypeError ? new ApiError(400, 'BadRequest', message) : unavailable(message);
}
