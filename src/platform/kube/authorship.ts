// Tells what clients wrote in an object from what its cluster filled in: defaults, admission and controllers.
//
// Server-side apply records exactly what the client sent. Other writes are recorded after defaulting, so their
// defaults look written, unless the last-applied annotation shows what the client sent.
import { z } from 'zod';
import { childOf, isObject, pointerTo } from '../text/json-pointer.js';
import { decode } from '../text/json.js';
import {
  childrenByStep,
  type FieldManager,
  type Fields,
  fieldsOfAll,
  isServer,
  isWhole,
  itemStepsIn,
  keysIn,
  managersOf,
} from './managed-fields.js';
import type { KubeObject, Manifest } from './object.js';

/** A value, and the JSON pointer to its place in an object. */
export interface FilledField {
  path: string;
  value: unknown;
}

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** The managers that write nothing but what they put in that annotation. */
const APPLIERS = /^(kubectl-(client-side-apply|create|replace)|argocd-(application-)?controller)$/;

/**
 * Splits an object's content, labels and annotations. Adding each of `filled` to `written`, in order, gives all of
 * them again. Returns `undefined` if the object's `managedFields` cannot tell: it has none by a client, they began
 * after it was created, or they describe another version.
 */
export function splitByAuthor(object: KubeObject): { written: Manifest; filled: FilledField[] } | undefined {
  const { apiVersion, kind, metadata, status, ...content } = object as KubeObject & { status?: unknown };
  const managers = managersOf(object);
  const clients = managers.filter((each) => !isServer(each));
  if (clients.length === 0) return undefined;
  if (clients.some((each) => each.apiVersion !== apiVersion || each.manager === 'before-first-apply')) return undefined;

  const written = fieldsOfAll(clients.map((each) => ({ fieldsV1: fieldsSentBy(each, object) })));
  const all = fieldsOfAll(managers);
  const filled: FilledField[] = [];
  const split = { filled, updated: clients.some(hasUpdatedContent) };
  const { name, namespace, labels, annotations } = metadata;
  const maps = Object.entries({ labels, annotations }).flatMap(([key, map]): [string, unknown][] => {
    const within = (fields: Fields): Fields => ({ '.': {}, ...fields['f:metadata']?.[`f:${key}`] });
    return map ? [[key, writtenPart(map, within(written), within(all), `/metadata/${key}`, split)]] : [];
  });
  return {
    written: {
      apiVersion,
      kind,
      metadata: { name, ...(namespace && { namespace }), ...Object.fromEntries(maps) },
      ...(writtenPart(content, written, { '.': {}, ...all }, '', split) as object),
    },
    filled,
  };
}

function fieldsSentBy({ manager = '', operation, fieldsV1 = {} }: FieldManager, object: KubeObject): Fields {
  const wroteAnnotation = fieldsV1['f:metadata']?.['f:annotations']?.[`f:${LAST_APPLIED}`];
  if (!wroteAnnotation || operation !== 'Update' || !APPLIERS.test(manager)) return fieldsV1;
  const sent = decode(z.unknown(), object.metadata.annotations?.[LAST_APPLIED] ?? '');
  return childOf(sent, 'apiVersion') === object.apiVersion ? presentIn(fieldsV1, sent) : fieldsV1;
}

/** To kubectl, a null means that the field is not set. */
function presentIn(fields: Fields, value: unknown): Fields {
  if (isWhole(fields)) return fields;
  const children = childrenByStep(value, fields);
  const present = Object.entries(fields).flatMap(([step, inner]): [string, Fields][] =>
    (children.get(step) ?? null) === null ? [] : [[step, presentIn(inner, children.get(step))]],
  );
  return { '.': {}, ...Object.fromEntries(present) };
}

interface Split {
  filled: FilledField[];
  /** Whether a client has written the object's content other than by server-side apply. */
  updated: boolean;
}

const hasUpdatedContent = ({ operation, fieldsV1 = {} }: FieldManager): boolean =>
  operation === 'Update' && Object.keys(fieldsV1).some((step) => step !== 'f:metadata');

/** An empty list may get no manager although a client wrote it. After an update, so may a map such as `podSelector`. */
const mayGoUnrecorded = (value: unknown, { updated }: Split): boolean =>
  (Array.isArray(value) || (updated && isObject(value))) && Object.keys(value).length === 0;

/** `all` are the fields of all managers, which show whether the value is owned as a whole. */
function writtenPart(value: unknown, written: Fields, all: Fields, path: string, split: Split): unknown {
  if (isWhole(all) || typeof value !== 'object' || value === null) return value;
  const stepOf = itemStepsIn(all);
  const entries = Object.entries(value).flatMap(([key, child]: [string, unknown]): [string, unknown][] => {
    const step = (Array.isArray(value) ? stepOf(child) : `f:${key}`) ?? '';
    const [own, at] = [written[step], pointerTo(path, key)];
    if (own) return [[key, writtenPart(child, withKeys(step, own), all[step] ?? {}, at, split)]];
    if (child === null || (!all[step] && mayGoUnrecorded(child, split))) return [[key, child]];
    split.filled.push({ path: at, value: child });
    return [];
  });
  return isObject(value) ? Object.fromEntries(entries) : entries.map(([, child]) => child);
}

/** An item needs its keys, also one that was defaulted. */
function withKeys(step: string, fields: Fields): Fields {
  const keys = step.startsWith('k:') ? Object.keys(keysIn(step) as object) : [];
  return { ...Object.fromEntries(keys.map((key) => [`f:${key}`, {}])), ...fields };
}
