// An agent's requests for Secrets. They have a subject of their own, so that they cannot crowd out its heartbeats.
// No stream stores them or their replies.
import { z } from 'zod';
import type { NamespacedName } from '../../platform/kube/object.js';
import { refusalSchema, secretRequestSchema } from '../secrets/source.js';
import { memberPrefix } from './agent-subjects.js';

export const secretsSubject = (member: NamespacedName): string => `${memberPrefix(member)}.secrets`;

export const VERSIONS_IN_A_CALL = 32;
export const LARGEST_SECRET_CALL = 2 ** 15;
/** An agent makes this many calls at a time. */
export const CALLS_AT_ONCE = 4;
/** Kubernetes allows 1 MiB of values, and etcd 1.5 MiB with the keys. The values travel in base64. */
const LARGEST_CONTENT = 2 ** 22;

const version = z.string().max(128);
/** `uid` is the MemberCluster's. */
const head = { v: z.literal(1), uid: z.string().max(64) };

export const secretCallSchema = z.discriminatedUnion('type', [
  /** Asks for a Secret's content from the byte `offset` on, sealed to `key`. */
  z.object({
    ...head,
    type: z.literal('part'),
    request: secretRequestSchema,
    key: z.base64().max(256),
    offset: z.int().min(0),
  }),
  z.object({ ...head, type: z.literal('versions'), requests: z.array(secretRequestSchema).max(VERSIONS_IN_A_CALL) }),
]);
export type SecretCall = z.output<typeof secretCallSchema>;

export const partReplySchema = z.union([
  z.object({
    version,
    /** The bytes of the whole content. */
    size: z.int().min(1).max(LARGEST_CONTENT),
    sealed: z.object({ encapsulatedKey: z.string(), ciphertext: z.string() }),
  }),
  z.object({ version: version.optional(), refusal: refusalSchema }),
]);
export type PartReply = z.output<typeof partReplySchema>;

export const versionsReplySchema = z.object({ versions: z.array(version.nullable()) });
export type VersionsReply = z.output<typeof versionsReplySchema>;
