// Gets a task's objects: from the task itself, or from the bus if the task has only a reference.
import { z } from 'zod';
import { messageOf } from '../../platform/errors.js';
import { ApiError } from '../../platform/kube/api-error.js';
import { MIB } from '../../platform/kube/limits.js';
import { markFieldsAsShared } from '../../platform/kube/request-body.js';
import { decode, digest } from '../../platform/text/json.js';
import { type BodyReference, MOST_REFERENCED, parseReference, type PartReader, readBody } from '../wire/bodies.js';
import type { Task } from '../wire/task-encoding.js';
import { badRequest } from './admit.js';

/** One object as it was sent. Members share it, so it must not be changed. */
export interface Body {
  json: Record<string, unknown>;
  /** The object's `digest`. */
  content: string;
  /** It came by reference. */
  large?: true;
}

/** The cache of a process holds the bodies of this much JSON, each until it has been unused for `IDLE` milliseconds. */
const MOST_CACHED = 32 * MIB;
const IDLE = 30_000;

/** By digest, the least recently used first. */
const cache = new Map<string, { body: Promise<Body | ApiError>; bytes: number; timer: NodeJS.Timeout }>();
let cachedBytes = 0;

const jsonObject = z.custom<Body['json']>((value) => typeof value === 'object' && !!value && !Array.isArray(value));

export function parseBody(data: Uint8Array): Body | ApiError {
  const json = decode(jsonObject, data);
  try {
    if (json) return { json, content: digest(json) };
  } catch {
    // It is nested too deeply.
  }
  return badRequest('the item is not a JSON object');
}

/** For each item, its object or the error that refuses it. */
export async function bodiesOf({ bodies, references }: Task, readPart: PartReader): Promise<(Body | ApiError)[]> {
  let room = MOST_REFERENCED;
  return Promise.all(
    bodies.map(async (data, index) => {
      const text = references?.[index];
      if (!text) return parseBody(data);
      const reference = parseReference(text);
      if (!reference) return badRequest('its reference cannot be read');
      if ((room -= reference.bytes) < 0) return badRequest(`a task refers to ${MOST_REFERENCED / MIB} MiB at most`);
      return cached(reference, readPart);
    }),
  );
}

function cached(reference: BodyReference, readPart: PartReader): Promise<Body | ApiError> {
  const { digest: key, bytes } = reference;
  let entry = cache.get(key);
  if (entry) {
    cache.delete(key);
    entry.timer.refresh();
  } else {
    const body = load(reference, readPart);
    entry = { body, bytes, timer: setTimeout(() => evict(key), IDLE).unref() };
    cachedBytes += bytes;
    void body.then((found) => found instanceof ApiError && cache.get(key)?.body === body && evict(key));
  }
  cache.set(key, entry);
  for (const oldest of cache.keys()) {
    if (cachedBytes <= MOST_CACHED) break;
    evict(oldest);
  }
  return entry.body;
}

function evict(key: string): void {
  const entry = cache.get(key);
  clearTimeout(entry?.timer);
  cachedBytes -= entry?.bytes ?? 0;
  cache.delete(key);
}

/** A failure refuses only the item, so that the member's other tasks go on. */
async function load(reference: BodyReference, readPart: PartReader): Promise<Body | ApiError> {
  try {
    const data = await readBody(readPart, reference);
    const body = data && parseBody(data);
    if (body instanceof ApiError) return body;
    if (body) {
      markFieldsAsShared(body.json);
      return { ...body, large: true };
    }
    const fix = 'if this lasts, give the stream CLUSTERBUS_SENT more room';
    return new ApiError(410, 'BodyMissing', `the bus has lost its content, which is sent again: ${fix}`);
  } catch (error) {
    return new ApiError(424, 'BodyUnreadable', `its content cannot be read from the bus: ${messageOf(error)}`);
  }
}
