import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { MemberCluster } from '../../api/member-cluster.js';
import { abortable } from '../../platform/async/signals.js';
import { PermanentError } from '../../platform/errors.js';
import { ApiError } from '../../platform/kube/api-error.js';
import { kindId, type KindName } from '../../platform/kube/kind-name.js';
import type { KubeObject, Reference } from '../../platform/kube/object.js';
import type { Bus } from '../../platform/nats/bus.js';
import { formatName } from '../../platform/text/phrases.js';
import { checked } from '../../sdk/checked.js';
import type { FunctionDefinition } from '../../sdk/function.js';
import type { Kind } from '../../sdk/kind.js';
import type { MemberListOptions, MemberReader } from '../../sdk/member.js';
import { callForRead } from '../wire/read-calls.js';
import type { Member } from '../wire/tasks.js';
import { type Query, querySchema } from './query.js';
import { objectsIn } from './result.js';

const NO_COURIER =
  'no courier answers for it: check that "clusterbus courier" runs, is of this release, ' +
  'and has on the bus what "clusterbus credentials permissions" lists';

interface ReadScope {
  definition: Pick<FunctionDefinition, 'name' | 'reads'>;
  bus: Bus;
  call: { signal: AbortSignal; checkLease: () => void };
}

const { name, namespace, selector, fieldSelector, metadataOnly } = querySchema.shape;
/** Unknown options are refused: ignoring a misspelt selector would select everything. */
const listOptions = z.strictObject({ namespace, selector, fieldSelector, metadataOnly });
const getArguments = z.strictObject({ name: name.unwrap(), namespace });

/** Implements `ctx.member`. */
export function memberReader(scope: ReadScope, cluster: Reference): MemberReader {
  const { name, namespace, uid } = cluster?.metadata ?? {};
  if (!name || !namespace || !uid || kindId(cluster) !== kindId(MemberCluster))
    throw new PermanentError(
      'ctx.member takes a MemberCluster as it was read from the hub, with its namespace and uid',
    );
  const member = { namespace, name, uid };
  return {
    async get<O extends KubeObject>(kind: Kind<O>, name: string, options: { namespace?: string } = {}) {
      const target = checked('ctx.member().get', getArguments, { ...options, name });
      return (await read(scope, member, { ...declared(scope, kind), ...target }))[0] as O | undefined;
    },
    async list<O extends KubeObject>(kind: Kind<O>, options: MemberListOptions = {}) {
      const { namespace, ...rest } = checked('ctx.member().list', listOptions, options);
      const query = { ...declared(scope, kind), ...rest, namespace: namespace === '*' ? undefined : namespace };
      return (await read(scope, member, query)) as O[];
    },
  };
}

/** This check is for a good message. The bus and the courier enforce the declaration. */
function declared({ definition }: ReadScope, kind: KindName): KindName {
  if (typeof kind?.apiVersion !== 'string' || typeof kind.kind !== 'string')
    throw new TypeError('a kind needs apiVersion and kind: give one such as Node, or the result of defineKind(…)');
  const id = kindId(kind);
  if (id === 'Secret') throw new PermanentError('ctx.member refuses Secrets: they never travel on the bus');
  if (!definition.reads?.some((each) => kindId(each) === id))
    throw new PermanentError(
      `${definition.name} may not read ${id} in members: add the kind to "reads" in its definition`,
    );
  return { apiVersion: kind.apiVersion, kind: kind.kind };
}

async function read(scope: ReadScope, member: Member, query: Query): Promise<KubeObject[]> {
  try {
    return await objectsIn(await fetchResult(scope, member, query));
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const what = query.name === undefined ? `list ${query.kind}` : `get ${query.kind} ${query.name}`;
    throw new ApiError(error.code, error.reason, `cannot ${what} in ${formatName(member)}: ${error.message}`);
  }
}

async function fetchResult({ definition, bus, call }: ReadScope, member: Member, query: Query): Promise<Buffer> {
  const id = randomUUID();
  const parts: Buffer[] = [];
  for (let offset = 0; ;) {
    call.checkLease();
    const calling = callForRead(bus, definition.name, member, { id, uid: member.uid, query, offset });
    const reply = await abortable(calling, call.signal);
    if (!reply) throw new ApiError(503, 'NoCourier', NO_COURIER);
    if (reply.state === 'failed') throw new ApiError(reply.failure.code, reply.failure.reason, reply.failure.message);
    if (reply.state === 'reading') continue;
    const part = Buffer.from(reply.part, 'base64');
    parts.push(part);
    offset += part.length;
    if (offset >= reply.size) return Buffer.concat(parts);
  }
}
