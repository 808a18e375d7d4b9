// A server that refuses a Secret may quote it: whole or in part, in any encoding, and in any field of its answer.
// Searching for the values would miss some of that. So only phrases that cannot hold a value are kept.
import { STATUS_CODES } from 'node:http';
import { ApiError } from '../../platform/kube/api-error.js';

const NAME = '[a-z0-9][a-z0-9.-]{0,252}';
const FORBIDDEN = `secrets "${NAME}" is forbidden: `;

/** The API server's own words. A webhook's or a policy's come after its name, so they never match at the start. */
const COMPLETE = [
  `(secrets|namespaces) "${NAME}" not found$`,
  `${FORBIDDEN}User "[^"]{1,253}" cannot [a-z]+ resource "secrets" in API group "" in the namespace "${NAME}"`,
  `${FORBIDDEN}unable to create new content in namespace ${NAME} because it is being terminated`,
  `${FORBIDDEN}exceeded quota: ${NAME}`,
].map((phrase) => new RegExp(`^${phrase}`));

const INTRODUCTIONS = [
  `admission webhook "${NAME}" denied the request`,
  `Internal error occurred: failed calling webhook "${NAME}"`,
  `${FORBIDDEN}ValidatingAdmissionPolicy '${NAME}'( with binding '${NAME}')? denied request`,
].map((phrase) => new RegExp(`^${phrase}`));

const WITHHELD = 'its text is withheld, since it may quote the Secret';

const REASONS = /^(AlreadyExists|BadRequest|Conflict|Forbidden|Invalid|NotFound|Unauthorized)$/;

const matchIn = (phrases: RegExp[], message: string): string | undefined =>
  phrases.map((phrase) => phrase.exec(message)?.[0]).find(Boolean);

/** The same refusal, without anything that may be a Secret's value. */
export function censorRefusal({ code, reason, message, causes }: ApiError): ApiError {
  const status = STATUS_CODES[code] ?? 'Unknown';
  const safeReason = REASONS.test(reason) ? reason : status.replace(/[^A-Za-z]/g, '');
  const complete = matchIn(COMPLETE, message);
  if (complete) return new ApiError(code, safeReason, complete);
  const introduction = matchIn(INTRODUCTIONS, message);
  if (introduction) return new ApiError(code, safeReason, `${introduction} (${WITHHELD})`);
  // The causes tell an immutable field from an invalid one. A key of `data` is left out.
  const safeCauses = causes.flatMap((cause) => {
    const field = /^(type|data|immutable|metadata)\b/.exec(cause.field)?.[0];
    return field && /^FieldValue[A-Za-z]{1,16}$/.test(cause.reason) ? [{ field, reason: cause.reason }] : [];
  });
  const fields = [...new Set(safeCauses.map(({ field }) => field))].join(' and ');
  const what = fields ? `the member refuses the Secret's ${fields}` : `the member answers ${code} ${status}`;
  return new ApiError(code, safeReason, `${what} (${WITHHELD})`, safeCauses);
}
