import { pointerTo } from '../text/json-pointer.js';
import { canonical } from '../text/json.js';
import { clip } from '../text/text.js';
import { guardedPatch } from './guarded-patch.js';
import type { Kube, WriteOptions } from './kube.js';
import type { Condition, ConditionUpdate, KubeObject } from './object.js';

export type StatusFields = Record<string, unknown> & { conditions?: ConditionUpdate[] };
type Status = Record<string, unknown> & { conditions?: Condition[] };

const statusOf = (object: KubeObject): Status | undefined => (object as { status?: Status | null }).status ?? undefined;

/** The object's status with an update merged in. `generation` becomes the `observedGeneration` of its conditions. */
export function mergeStatus(object: KubeObject, update: StatusFields, generation: number | undefined): Status {
  const { conditions: wanted = [], ...fields } = update;
  const merged = Object.entries({ ...statusOf(object), ...fields }).filter(
    ([, value]) => value !== undefined && value !== null,
  );
  const status: Status = Object.fromEntries(merged);
  for (const { type, status: state, reason, message = '' } of wanted) {
    const conditions = status.conditions ?? [];
    const old = conditions.find((each) => each.type === type);
    const condition: Condition = {
      type,
      status: state,
      reason,
      message: clip(message, 2000),
      ...(generation !== undefined && { observedGeneration: generation }),
      lastTransitionTime:
        old?.status === state ? old.lastTransitionTime : new Date().toISOString().replace(/\.\d+Z$/, 'Z'),
    };
    status.conditions = old ? conditions.map((each) => (each === old ? condition : each)) : [...conditions, condition];
  }
  return status;
}

/** Whether `writeStatus` would find nothing to write, for a kind with the status subresource. */
export const showsStatus = (object: KubeObject, update: StatusFields): boolean =>
  difference(object, mergeStatus(object, update, object.metadata.generation)).length === 0;

/**
 * Writes the fields and conditions that differ, and nothing if none does. A JSON Patch touches just those, so
 * writers of other conditions neither conflict with it nor lose theirs, whatever the CRD's list type.
 *
 * Returns the object afterwards, or `undefined` if it is gone.
 */
export async function writeStatus<T extends KubeObject>(
  kube: Kube,
  object: T,
  update: StatusFields,
  options: Omit<WriteOptions, 'status' | 'strict'> & { generation?: number } = {},
): Promise<T | undefined> {
  // Without the status subresource this write itself raises the generation, so `observedGeneration` would never catch
  // up.
  const { hasStatus } = await kube.discovery.require(object, options);
  const generation = hasStatus ? (options.generation ?? object.metadata.generation) : undefined;
  const plan = (current: T): object[] | undefined => {
    const operations = difference(current, mergeStatus(current, update, generation));
    return operations.length > 0 ? operations : undefined;
  };
  return guardedPatch(kube, object, plan, { status: true, strict: true, ...options });
}

/** The JSON Patch that turns the object's status into `after`. */
function difference(object: KubeObject, after: Status): object[] {
  const before = statusOf(object);
  // Adding all of `status` or `conditions` would replace what another writer has added since, so that needs this
  // precondition.
  const unchanged = { op: 'replace', path: '/metadata/resourceVersion', value: object.metadata.resourceVersion };
  if (!before) return Object.keys(after).length > 0 ? [unchanged, { op: 'add', path: '/status', value: after }] : [];

  const changed = Object.keys({ ...before, ...after }).filter(
    (field) => before[field] !== after[field] && canonical(before[field]) !== canonical(after[field]),
  );
  return changed.flatMap((field): object[] => {
    const [path, value] = [pointerTo('/status', field), after[field]];
    if (field !== 'conditions') return [value === undefined ? { op: 'remove', path } : { op: 'add', path, value }];
    if (!before.conditions) return [unchanged, { op: 'add', path, value }];
    return (after.conditions ?? []).flatMap((condition, index): object[] => {
      const old = before.conditions?.[index];
      if (!old) return [{ op: 'add', path: `${path}/-`, value: condition }];
      if (canonical(old) === canonical(condition)) return [];
      return [
        { op: 'test', path: `${path}/${index}/type`, value: condition.type },
        { op: 'replace', path: `${path}/${index}`, value: condition },
      ];
    });
  });
}
