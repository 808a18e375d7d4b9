import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import type protobuf from 'protobufjs';
import { z } from 'zod';
import { RESULTS, TASKS } from '../../model/subjects.js';
import { decode } from '../../platform/text/json.js';

const CONTROL_RESP = 8;
const CONTROL_MULTI_REQ = 10;

/** A longer id could not be repeated in an answer. */
const LONGEST_ID = 1024;

/**
 * A task's `Destination`. An executor of level 0 refuses `extended`, which it would get wrong: there the plural in the
 * URI may be a guess, the method may be `UNLINK`, and an item may be a stub or a Secret without data.
 */
export const Destination = { plain: 'api', extended: 'api-extended' } as const;

export interface Task {
  id: string;
  /** The `ClusterSelector`. */
  cluster: string;
  destination: string;
  method: string;
  uri: string;
  bodies: Uint8Array[];
  /** If any body has `DeliveryRules`: for each, those as JSON, or no bytes. */
  rules?: Uint8Array[];
  /** If any body is a stub: for each, its `formatReference`, or ''. */
  references?: string[];
}

const itemSchema = z.object({
  index: z.int().min(0),
  code: z.int(),
  reason: z.string().default(''),
  message: z.string().default(''),
});
const answerSchema = z.object({ items: z.array(itemSchema) });

/** What became of one entry of a task's `Body`. */
export type ItemResult = z.output<typeof itemSchema>;

/** The reason of an item that succeeded by leaving the member's own object as it is. */
export const LEFT_ALONE = 'LeftAlone';

/** The reason of an item that would change a field that cannot change. Sending it again cannot help. */
export const IMMUTABLE = 'Immutable';

/** The reason of an item that another sender holds, where one of the two has the rule `exclusive`. */
export const CONFLICT = 'Conflict';

export const succeeded = ({ code }: { code: number }): boolean => code >= 200 && code < 300;

export interface Result {
  id: string;
  cluster: string;
  /** Seconds since 1970. */
  timestamp: number;
  code: number;
  /** `undefined` if the body is not the JSON that it should be. */
  items?: ItemResult[];
}

interface Head {
  MessageID: string;
  Command: number;
  ClusterSelector: string;
  ClusterName: string;
}

interface Messages {
  ClusterMessage: { Head: Partial<Head> | null; Body: Uint8Array };
  ControlMultiTask: {
    Destination: string;
    Method: string;
    URI: string;
    Body: Uint8Array[];
    Rules?: Uint8Array[];
    References?: string[];
  };
  ControllerTaskResponse: { Timestamp: number; StatusCode: number; Body: Uint8Array };
}

let root: protobuf.Root | undefined;

/** Loaded at first use, since most functions send nothing. */
function typeOf(name: keyof Messages): protobuf.Type {
  if (!root) {
    const { Root } = createRequire(import.meta.url)('protobufjs') as typeof protobuf;
    const path = fileURLToPath(new URL('../../../../proto/clustermessage.proto', import.meta.url));
    root = new Root().loadSync(path, { keepCase: true });
  }
  return root.lookupType(`clustermessage.${name}`);
}

function write<Name extends keyof Messages>(name: Name, fields: Messages[Name]): Uint8Array {
  return typeOf(name).encode(fields).finish();
}

function read<Name extends keyof Messages>(name: Name, data: Uint8Array): Messages[Name] | undefined {
  const type = typeOf(name);
  try {
    return type.toObject(type.decode(data), { defaults: true, longs: Number }) as Messages[Name];
  } catch {
    return undefined;
  }
}

export function encodeTask({ id, cluster, destination, method, uri, bodies, rules, references }: Task): Uint8Array {
  return write('ClusterMessage', {
    Head: { MessageID: id, Command: CONTROL_MULTI_REQ, ClusterSelector: cluster },
    Body: write('ControlMultiTask', {
      Destination: destination,
      Method: method,
      URI: uri,
      Body: bodies,
      Rules: rules,
      References: references,
    }),
  });
}

/**
 * Returns `undefined` if the message has no head, and so no id to answer to. If only its body is unreadable, returns
 * just the id.
 */
export function decodeTask(data: Uint8Array): { id: string; task?: Task } | undefined {
  const message = read('ClusterMessage', data);
  if (!message?.Head) return undefined;
  const { MessageID: id = '', Command, ClusterSelector: cluster = '' } = message.Head;
  if (id.length > LONGEST_ID) return undefined;
  const body = Command === CONTROL_MULTI_REQ ? read('ControlMultiTask', message.Body) : undefined;
  if (!body) return { id };
  const {
    Destination: destination,
    Method: method,
    URI: uri,
    Body: bodies,
    Rules: rules,
    References: references,
  } = body;
  const optional = { ...(rules?.length && { rules }), ...(references?.length && { references }) };
  return { id, task: { id, cluster, destination, method, uri, bodies, ...optional } };
}

export function encodeResult({ id, cluster, timestamp, code, items = [] }: Result): Uint8Array {
  const Body = Buffer.from(JSON.stringify({ items }));
  return write('ClusterMessage', {
    Head: { MessageID: id, Command: CONTROL_RESP, ClusterName: cluster },
    Body: write('ControllerTaskResponse', { Timestamp: timestamp, StatusCode: code, Body }),
  });
}

export function decodeResult(data: Uint8Array): Result | undefined {
  const message = read('ClusterMessage', data);
  const body = message?.Head?.Command === CONTROL_RESP ? read('ControllerTaskResponse', message.Body) : undefined;
  if (!message?.Head || !body) return undefined;
  const { MessageID: id = '', ClusterName: cluster = '' } = message.Head;
  return {
    id,
    cluster,
    timestamp: body.Timestamp,
    code: body.StatusCode,
    items: decode(answerSchema, body.Body)?.items,
  };
}

const namedSchema = z.object({ metadata: z.object({ name: z.string(), namespace: z.string().optional() }) });

export type TaskDescription =
  | ({ type: 'task' } & Omit<Task, 'bodies' | 'rules' | 'references'> & {
        items: { name?: string; namespace?: string }[];
      })
  | ({ type: 'result' } & Required<Result>);

/** A task or a result as plain JSON, or `undefined` for garbage. Of a task's objects it has only the names. */
export function describeTask(subject: string, data: Uint8Array): TaskDescription | undefined {
  const result = subject.startsWith(`${RESULTS}.`) ? decodeResult(data) : undefined;
  if (result) return { type: 'result', ...result, items: result.items ?? [] };
  const task = subject.startsWith(`${TASKS}.`) ? decodeTask(data)?.task : undefined;
  if (!task) return undefined;
  const { bodies, rules, references, ...head } = task;
  return { type: 'task', ...head, items: bodies.map((body) => decode(namedSchema, body)?.metadata ?? {}) };
}
