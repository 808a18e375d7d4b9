// What a function asks of a member, and how that can fail.
import { z } from 'zod';
import { messageOf } from '../../platform/errors.js';
import { ApiError } from '../../platform/kube/api-error.js';
import { selectorSchema } from '../../platform/kube/selector.js';
import { clip } from '../../platform/text/text.js';

/** A query with a `name` gets one object, and any other lists. */
export const querySchema = z.object({
  apiVersion: z.string().max(320),
  kind: z.string().max(63),
  name: z.string().min(1).max(1024).optional(),
  namespace: z.string().min(1).max(63).optional(),
  selector: selectorSchema.optional(),
  fieldSelector: z.string().max(1024).optional(),
  metadataOnly: z.boolean().optional(),
});
export type Query = z.output<typeof querySchema>;

const LONGEST_MESSAGE = 600;

export const failureSchema = z.object({
  code: z.number(),
  reason: z.string().max(64),
  message: z.string().max(LONGEST_MESSAGE),
});
export type Failure = z.output<typeof failureSchema>;

export const unavailable = (why: string): ApiError => new ApiError(503, 'MemberUnavailable', why);

export function failureOf(error: unknown): Failure {
  const { code, reason, message } = error instanceof ApiError ? error : unavailable(messageOf(error));
  return { code, reason: clip(reason, 64), message: clip(message, LONGEST_MESSAGE) };
}
