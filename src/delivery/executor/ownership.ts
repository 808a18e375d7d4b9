// Which fields of a member's object are a function's. Server-side apply removes a field that is no longer sent only
// if nobody else owns it, so some fields must be taken from other managers first.
import type { Kube } from '../../platform/kube/kube.js';
import {
  childrenByStep,
  type FieldManager,
  type Fields,
  fieldsOfAll,
  isServer,
  isWhole,
  managersOf,
  partIn,
} from '../../platform/kube/managed-fields.js';
import type { KubeObject, Manifest } from '../../platform/kube/object.js';
import type { Call } from '../../platform/kube/transport.js';
import { withRemoved } from '../../platform/text/json-pointer.js';
import { canonical, digest } from '../../platform/text/json.js';
import { sentTextOf } from './sent-annotation.js';

const MANAGER = 'clusterbus-task';

export const managerOf = (fn: string): string => (fn ? `${MANAGER}/${fn}` : MANAGER);
export const isClusterbus = ({ manager }: FieldManager): boolean => manager?.split('/')[0] === MANAGER;

export const ownFields = (managers: readonly FieldManager[], fn: string): Fields =>
  fieldsOfAll(managers.filter(({ manager }) => manager === managerOf(fn)));

/** The fields of a manager that a manifest can set, and the rest, such as finalizers. */
function divided({ fieldsV1 = {} }: FieldManager): { settable: Fields; rest: Fields } {
  const { 'f:metadata': metadata = {}, 'f:status': status, ...content } = fieldsV1;
  const { 'f:labels': labels, 'f:annotations': annotations, ...others } = metadata;
  const maps = { ...(labels && { 'f:labels': labels }), ...(annotations && { 'f:annotations': annotations }) };
  return {
    settable: { ...content, ...(!isWhole(maps) && { 'f:metadata': maps }) },
    rest: { ...(status && { 'f:status': status }), ...(!isWhole(others) && { 'f:metadata': others }) },
  };
}

/** Whether `drift: Exact` removes what this manager wrote. */
export const isIntruder = (manager: FieldManager): boolean =>
  !manager.subresource && !isClusterbus(manager) && !isServer(manager) && !isWhole(divided(manager).settable);

/**
 * A digest of which of an object's fields a function owns, and of what the object says that it was last sent. With
 * `exact`, it also covers what others have added.
 */
export function fieldsOf(object: KubeObject, fn: string, exact = false): string {
  const own = ownFields(managersOf(object), fn);
  const fields = isWhole(own) ? undefined : own;
  const sent = sentTextOf(object, fn);
  const added = exact ? managersOf(object).filter(isIntruder) : [];
  if (added.length > 0) return digest([fields, sent, fieldsOfAll(added)], 12);
  return digest(sent === undefined ? fields : [fields, sent], 12);
}

const hasItems = (fields: Fields): boolean =>
  Object.entries(fields).some(([step, inner]) => /^[kv]:/.test(step) || hasItems(inner));

/**
 * A list can be reordered without a trace in `managedFields`. So if a function owns items of one, this gives a value
 * that changes whenever the object's content may have.
 */
export function revisionOf(object: KubeObject, fn: string): string | undefined {
  const { generation, resourceVersion } = object.metadata;
  return hasItems(ownFields(managersOf(object), fn)) ? String(generation ?? resourceVersion) : undefined;
}

/** A digest of the values that a function owns, in their order. */
export const valuesOf = (object: KubeObject, fn: string): string =>
  digest(partIn(object, ownFields(managersOf(object), fn)), 12);

/**
 * An object's managers, with the function's and those of `formerFn` joined into one that applies. With `exact`, it has
 * intruders' fields too.
 */
export function consolidated(object: KubeObject, fn: string, exact: boolean, formerFn = fn): FieldManager[] {
  const [managers, name] = [managersOf(object), managerOf(fn)];
  const own = managers.filter(({ manager }) => manager === name || manager === managerOf(formerFn));
  const intruders = exact ? managers.filter(isIntruder) : [];
  if (intruders.length === 0 && own.every(({ manager, operation }) => manager === name && operation === 'Apply'))
    return managers;
  const fieldsV1 = fieldsOfAll([...own, ...intruders.map((each) => ({ fieldsV1: divided(each).settable }))]);
  const joined = { manager: name, operation: 'Apply', apiVersion: object.apiVersion, fieldsType: 'FieldsV1', fieldsV1 };
  const others = managers.filter((each) => !own.includes(each));
  return [
    joined,
    ...others.map((each) => (intruders.includes(each) ? { ...each, fieldsV1: divided(each).rest } : each)),
  ];
}

/**
 * The managers, with only the function owning the fields that it has sent before and that `manifest` lacks. Not so
 * `replicas`: sharing that with another manager is the usual way to hand it over without scaling down.
 */
export function withDroppedFieldsTaken(managers: FieldManager[], fn: string, manifest: Manifest): FieldManager[] {
  const own = withRemoved(ownFields(managers, fn), ['f:spec', 'f:replicas']) as Fields;
  return managers.map((each) =>
    isClusterbus(each) || each.subresource === 'status' || !each.fieldsV1
      ? each
      : { ...each, fieldsV1: withoutDropped(each.fieldsV1, own, manifest) },
  );
}

function withoutDropped(theirs: Fields, own: Fields, wanted: unknown): Fields {
  const children = childrenByStep(wanted, own);
  const left = Object.entries(theirs).flatMap(([step, inner]): [string, Fields][] => {
    const [ours, child] = [own[step], children.get(step)];
    if (!ours || step === '.') return [[step, inner]];
    const isDropped = child === undefined;
    if (isDropped && (isWhole(inner) || step.startsWith('k:'))) return [];
    const rest = withoutDropped(inner, ours, child);
    const isEmptied = isDropped ? Object.keys(rest).every((each) => each === '.') : isWhole(rest) && !isWhole(inner);
    return isEmptied ? [] : [[step, rest]];
  });
  return Object.fromEntries(left);
}

/** Writes an object's managers, if they differ. It changes no value. */
export async function setManagers(
  kube: Kube,
  object: KubeObject,
  managers: FieldManager[],
  options: Call & { manager: string },
): Promise<KubeObject> {
  if (canonical(managers) === canonical(managersOf(object))) return object;
  const { uid, resourceVersion } = object.metadata;
  const managedFields = managers.filter(({ fieldsV1 = {} }) => !isWhole(fieldsV1));
  return kube.patch(object, { metadata: { uid, resourceVersion, managedFields } }, options);
}
