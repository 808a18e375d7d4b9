import { STATUS_CODES } from 'node:http';
import { childOf } from '../text/json-pointer.js';
import { clip } from '../text/text.js';
import { withoutLongValues } from './quoted-values.js';

/** A field that an API server has refused. */
export interface Cause {
  /** Such as `spec.ports[1].name`. */
  field: string;
  /** Such as `FieldValueInvalid`. */
  reason: string;
}

const MOST_CAUSES = 20;

/** An API server answered with an error. */
export class ApiError extends Error {
  override name = 'ApiError';

  constructor(
    /** The HTTP status. */
    readonly code: number,
    /** The server's reason, such as `Conflict` or `Forbidden`. It is `KindNotServed` if the server lacks the kind. */
    readonly reason: string,
    message: string,
    readonly causes: readonly Cause[] = [],
  ) {
    super(message);
  }
}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

/**
 * The server quotes the whole patched object when it refuses a patch. That buries the cause and may show a Secret, so
 * this cuts it out.
 */
function unquoted(message: string): string {
  return message.replace(/^.{0,600}?patch: Invalid value: "[^"\\]*(?:\\.[^"\\]*)*": /, 'the patch is invalid: ');
}

/** Copies, because a slice of a string keeps the whole string in memory. */
const shortened = (text: string, length: number): string => Buffer.from(clip(text, length)).toString();

function causesIn(details: unknown): Cause[] {
  const causes = childOf(details, 'causes');
  return (Array.isArray(causes) ? causes.slice(0, MOST_CAUSES) : []).flatMap((cause) => {
    const [field, reason] = [childOf(cause, 'field'), childOf(cause, 'reason')];
    const isNamed = typeof field === 'string' && typeof reason === 'string' && field !== '';
    return isNamed ? [{ field: shortened(field, 256), reason: shortened(reason, 64) }] : [];
  });
}

/** The body is a Status object, except from proxies and throttling. `longest` limits the message. */
export function toApiError(code: number, body: string, longest = Infinity): ApiError {
  const fallback = (STATUS_CODES[code] ?? 'Unknown').replace(/[^A-Za-z]/g, '');
  try {
    const { reason, message, details } = JSON.parse(body) as Record<string, unknown>;
    if (typeof message === 'string') {
      const named = typeof reason === 'string' && reason ? shortened(reason, longest) : fallback;
      return new ApiError(code, named, shortened(withoutLongValues(unquoted(message)), longest), causesIn(details));
    }
  } catch {
    // Plain text.
  }
  return new ApiError(code, fallback, shortened(`HTTP ${code}: ${body.trim() || fallback}`, 300));
}
