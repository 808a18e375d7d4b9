import { z } from 'zod';
import { type Cause, causeFromTrigger, CAUSES } from './cause.js';
import { recordSchema, storedDependencies, storedRecord } from './record.js';

/**
 * A lane is one of a function's two work queues. `fresh` is the urgent one, for runs that a change or a request has
 * caused. `later` is the background one, for retries, timers and reruns for new code, which thus cannot delay the
 * urgent runs. These three words are in subjects, consumer names and the dispatcher's calls.
 */
export const LANES = ['fresh', 'later'] as const;
export type Lane = (typeof LANES)[number];

export const workSchema = z.object({
  v: z.literal(1),
  /** The code version in the function's registration. */
  version: z.string(),
  /** The API version in which the watcher reads the object. */
  apiVersion: z.string(),
  /** The object's `Fingerprint`, as the watcher sees it. */
  fingerprint: z.string(),
  /** The object's UID, if it has had no run, is not being deleted, and lacks the function's finalizer. */
  unguarded: z.string().optional(),
  /** Read it with `causeOf`. A cause that only a newer watcher knows is dropped, and the work is still done. */
  cause: z.enum(CAUSES).optional().catch(undefined),
  /** The cause as a sentence, for people. */
  trigger: z.string(),
  /** The `traceparent` of what caused it. */
  trace: z.string().optional(),
  /** The stream sequence of `record`, or 0. If a newer record has been stored since, a worker drops this work. */
  revision: z.number().int().min(0),
  record: recordSchema.optional(),
  /** The dependencies that differ from the record or are missing from it, as the watcher sees them. */
  changes: recordSchema.shape.dependencies,
  batch: z
    .object({
      /** The fingerprint and the resource version of each object in the batch, by name tokens. */
      objects: z.record(z.string(), z.tuple([z.string(), z.string()])),
      /** The number of objects in all of the function's batches. */
      total: z.number(),
      /** The sequence of the last run request for any of its objects, or 0. */
      request: z.number(),
    })
    .optional(),
});

/** A run that is due. Work is derived from the hub and the records, so the watcher can always make it again. */
export type Work = z.output<typeof workSchema>;

/** The body of a work message. `decode(workSchema, …)` reads it back. */
export function encodeWork(work: Work): string {
  const record = work.record && storedRecord(work.record);
  return JSON.stringify({ ...work, record, changes: storedDependencies(work.changes) });
}

export const causeOf = ({ cause, trigger }: Work): Cause | undefined => cause ?? causeFromTrigger(trigger);
