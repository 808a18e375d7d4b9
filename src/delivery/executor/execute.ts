import { unescape } from 'node:querystring';
import { abortable } from '../../platform/async/signals.js';
import { messageOf } from '../../platform/errors.js';
import { ApiError, hasCode } from '../../platform/kube/api-error.js';
import { kindId, type KindName } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { Manifest } from '../../platform/kube/object.js';
import type { Call } from '../../platform/kube/transport.js';
import type { Stored } from '../../platform/nats/bus.js';
import { quoted } from '../../platform/text/phrases.js';
import { clip } from '../../platform/text/text.js';
import type { InventoryManager } from '../inventory/manager.js';
import type { SecretSource } from '../secrets/source.js';
import type { PartReader } from '../wire/bodies.js';
import { tokensOf } from '../wire/history.js';
import { type ItemResult, LEFT_ALONE, type Task } from '../wire/task-encoding.js';
import { LONGEST_NOTE, type Member, TaskHeader } from '../wire/tasks.js';
import type { Applied } from '../wire/verdicts.js';
import { admitItem, admitRules, admitTask, badRequest, type Collection, MOST_ITEMS } from './admit.js';
import { ensureAll, followHistory } from './apply-task.js';
import { letGoOfAll } from './claims.js';
import { removeAll } from './deletions.js';
import { requireKind } from './new-kinds.js';
import { type ItemOutcome, done } from './objects.js';
import { isMarker } from './special-kinds.js';
import { bodiesOf, parseBody } from './task-bodies.js';
import { type Item, type TaskOptions, TaskRefused } from './task-context.js';

/** What an executor needs to act on one member, in a courier or in an agent. */
export interface Target {
  member: Member;
  kube: Kube;
  secrets: SecretSource;
  /** Whether tasks may touch the kind with this `kindId`. */
  allows: (kind: string) => Promise<boolean>;
  /** Reads the stored bodies that a task refers to. */
  partsFor: (task: Stored) => PartReader;
}

/**
 * Carries out the task that was decoded from a message, and returns a result for each item. If it rejects, the task
 * must be repeated: the call was aborted, or the inventory could not be reached.
 */
export async function execute(
  target: Target,
  manager: InventoryManager,
  message: Stored,
  task: Task | undefined,
  call: Call & { signal: AbortSignal },
): Promise<{ items: ItemResult[]; outdatedReport?: number; applied?: Applied }> {
  let collection: Collection;
  try {
    if (!task) throw badRequest('the message must have Command ControlMultiReq, and a ControlMultiTask as its Body');
    if (![target.member.uid, ''].includes(message.header(TaskHeader.member))) {
      throw new ApiError(410, 'WrongCluster', 'it was meant for an earlier MemberCluster of this name');
    }
    collection = admitTask(task, target.member.name);
  } catch (error) {
    const count = task && task.bodies.length <= MOST_ITEMS ? Math.max(1, task.bodies.length) : 1;
    const refusal = failure(error, target);
    return { items: Array.from({ length: count }, (_, index) => ({ index, ...refusal })) };
  }

  const items: ItemResult[] = [];
  const options = optionsOf(message);
  const source = message.header(TaskHeader.source);
  const rules = task.rules?.map(admitRules) ?? [];
  const deletes = task.method === 'DELETE' || rules.some((each) => each && 'recreate' in each);
  const bodies = task.references
    ? await abortable(bodiesOf(task, target.partsFor(message)), call.signal)
    : task.bodies.map(parseBody);
  let applied: Applied | undefined;
  const outdatedReport = await manager.use(deletes, async (opened) => {
    const admitted: Item[] = [];
    const scopes = new Map<string, Promise<boolean>>();
    const permitted = new Map<string, Promise<boolean>>();
    for (const [index, body] of bodies.entries()) {
      const report: Item['report'] = (outcome) => {
        items[index] = { index, ...('error' in outcome ? failure(outcome.error, target) : outcome) };
      };
      try {
        if (opened.refusal) throw new ApiError(409, 'OtherOwner', opened.refusal);
        if (body instanceof ApiError) throw body;
        const [manifest, own] = [admitItem(body.json, collection), rules[index]];
        if (own instanceof ApiError) throw own;
        const kind = kindId(manifest);
        // An object in the inventory may be deleted even if its kind is not allowed any more.
        const isKnown = task.method === 'DELETE' && opened.inventory.find(options.sender, manifest);
        if (!isKnown && task.method !== 'UNLINK' && !(collection.extended && isMarker(manifest))) {
          if (!permitted.has(kind)) permitted.set(kind, target.allows(kind));
          if (!(await permitted.get(kind)))
            throw new ApiError(
              403,
              'KindNotAllowed',
              `no Propagation, no bundle and no function's sends names ${kind}`,
            );
        }
        if (source && source === opened.inventory.cluster) {
          report(done(LEFT_ALONE, 'this is the cluster that it comes from'));
          continue;
        }
        const scope = scopes.get(kind) ?? isNamespaced(target, manifest, collection, call);
        scopes.set(kind, scope);
        // An object whose kind the member does not serve is passed on, and fails later. That puts it in the inventory,
        // which then watches for the kind to appear.
        const namespaced = await scope.catch((error: unknown) => {
          if (!hasCode(error, 404)) throw error;
          return manifest.metadata.namespace !== undefined;
        });
        checkScope(manifest, namespaced);
        admitted.push({
          manifest,
          received: body.json as Item['received'],
          content: body.content,
          large: body.large,
          rules: own,
          report,
        });
      } catch (error) {
        report({ error });
      }
    }
    ({ applied } = opened.health);
    if (admitted.length === 0) return;
    const context = { kube: target.kube, secrets: target.secrets, opened, options, call };
    try {
      await followHistory(context);
      if (task.method === 'UNLINK') letGoOfAll(context, admitted);
      else await (task.method === 'DELETE' ? removeAll : ensureAll)(context, admitted);
    } catch (error) {
      if (!(error instanceof TaskRefused)) throw error;
      for (const item of admitted) item.report({ error });
    }
    ({ applied } = opened.health);
  });
  call.signal.throwIfAborted();
  call.checkLease?.();
  return { items, outdatedReport, applied };
}

function optionsOf(message: Stored): TaskOptions {
  const word = (name: string): string => /^[a-z0-9-]{1,63}$/.exec(message.header(name))?.[0] ?? '';
  const limit = message.header(TaskHeader.limit);
  return {
    fn: word(TaskHeader.fn),
    sender: word(TaskHeader.sender),
    release: word(TaskHeader.release),
    history: word(TaskHeader.sender) && tokensOf(message.header(TaskHeader.history)).join(),
    original: message.header(TaskHeader.original) === 'true',
    adopt: message.header(TaskHeader.adopt) === 'true',
    within: message.header(TaskHeader.within) === 'true',
    note: unescape(message.header(TaskHeader.note)).slice(0, LONGEST_NOTE),
    // A limit that cannot be parsed allows no deletion.
    limit: limit === '' ? undefined : /^\d{1,10}$/.test(limit) ? Number(limit) : 0,
  };
}

/** Throws unless the kind is served, and the one that the URI names. */
async function isNamespaced({ kube }: Target, kind: KindName, uri: Collection, call: Call): Promise<boolean> {
  const { plural, namespaced } = await requireKind(kube, kind, call);
  if (plural !== uri.plural && !uri.extended)
    throw badRequest(`a ${kind.kind} belongs in ${plural}, and the URI names ${quoted(uri.plural)}`);
  return namespaced;
}

function checkScope({ kind, metadata }: Manifest, namespaced: boolean): void {
  if (namespaced && !metadata.namespace) throw badRequest(`a ${kind} needs metadata.namespace`);
  if (!namespaced && metadata.namespace) throw badRequest(`a ${kind} is cluster-scoped: give it no namespace`);
}

function failure(error: unknown, { kube }: Target): ItemOutcome {
  const { code, reason } = error instanceof ApiError ? error : { code: 503, reason: 'Unreachable' };
  return { code, reason: clip(reason, 64), message: clip(kube.redactor.redact(messageOf(error)), 400) };
}
