// A client for the few calls of etcd's gRPC API that etcd.ts needs. etcd's JSON gateway cannot be used, because it
// ignores the user that a client certificate names.
import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { Client, credentials, type ServiceError, status } from '@grpc/grpc-js';
import { fromJSON, type MessageTypeDefinition } from '@grpc/proto-loader';
import { hostPort, splitEndpoint } from './addresses.js';
import type { Pair } from './secrets.js';

/** What is needed to connect to etcd. etcd takes the certificate's common name as the user. */
export interface Login extends Pair {
  endpoints: string[];
  ca: string;
  signal: AbortSignal;
}

/** Describes a protobuf message whose fields are numbered from 1, in the given order. */
const message = (fields: Record<string, string>) => ({
  fields: Object.fromEntries(Object.entries(fields).map(([name, type], at) => [name, { type, id: at + 1 }])),
});
/** Describes a response of which only field 2 is read: what follows the header. One value reads as a list of one. */
const listOf = (type: string) => ({ fields: { list: { type, id: 2, rule: 'repeated' } } });

const RANGE = { key: 'bytes', end: 'bytes' };
const REQUESTS = {
  'KV/Range': message({ ...RANGE, limit: 'int64' }),
  'KV/DeleteRange': message(RANGE),
  'Maintenance/Status': message({}),
  'Auth/RoleList': message({}),
  'Auth/RoleGet': message({ role: 'string' }),
  'Auth/RoleAdd': message({ role: 'string' }),
  'Auth/RoleDelete': message({ role: 'string' }),
  'Auth/RoleGrantPermission': message({ role: 'string', permission: 'Permission' }),
  'Auth/RoleRevokePermission': message({ role: 'string', ...RANGE }),
  'Auth/UserList': message({}),
  'Auth/UserGet': message({ user: 'string' }),
  'Auth/UserAdd': message({ user: 'string', password: 'string', options: 'UserOptions' }),
  'Auth/UserDelete': message({ user: 'string' }),
  'Auth/UserGrantRole': message({ user: 'string', role: 'string' }),
  'Auth/UserRevokeRole': message({ user: 'string', role: 'string' }),
};

type Method = keyof typeof REQUESTS;

const ANSWERS: Partial<Record<Method, string>> = {
  'KV/Range': 'Unread',
  'Maintenance/Status': 'string',
  'Auth/RoleGet': 'Permission',
  'Auth/UserList': 'string',
  'Auth/UserGet': 'string',
};

const nameOf = (method: string): string => method.replace('/', '');
const types = fromJSON(
  {
    nested: {
      Unread: message({}),
      Permission: message({ access: 'int32', ...RANGE }),
      UserOptions: message({ noPassword: 'bool' }),
      ...Object.fromEntries(Object.entries(REQUESTS).map(([method, type]) => [nameOf(method), type])),
      ...Object.fromEntries(Object.entries(ANSWERS).map(([method, type]) => [`${nameOf(method)}Answer`, listOf(type)])),
    },
  },
  { defaults: true },
) as Record<string, MessageTypeDefinition<object, { list?: unknown[] }>>;

/**
 * Calls a method, and returns the response's list. Returns `undefined` if etcd's error message contains one of
 * `tolerated`.
 */
export type Call = <Item = never>(
  method: Method,
  request: object,
  ...tolerated: string[]
) => Promise<Item[] | undefined>;

const TIMEOUT = 5000;
/** A large tenant's keys take a while. */
const DELETE_TIMEOUT = 30_000;

function connect(endpoint: string, { ca, cert, key }: Login): Client {
  const { host, port } = splitEndpoint(endpoint);
  const tls = credentials.createSsl(Buffer.from(ca), Buffer.from(key), Buffer.from(cert), {
    checkServerIdentity: (_, presented) => checkServerIdentity(host, presented),
  });
  return new Client(`dns:${hostPort(host, port)}`, tls, {
    'grpc.enable_http_proxy': 0,
    'grpc.service_config_disable_resolution': 1,
    // With the shared pool, this connection would inherit the backoff of an earlier run's failed one.
    'grpc.use_local_subchannel_pool': 1,
    // TLS does not allow an IP address as a server name. The certificate is still checked against the address, above.
    ...(isIP(host) !== 0 && { 'grpc.ssl_target_name_override': 'etcd' }),
  });
}

function callOn(client: Client, signal: AbortSignal): Call {
  return <Item>(method: Method, request: object, ...tolerated: string[]) =>
    new Promise<Item[] | undefined>((resolve, reject) => {
      signal.throwIfAborted();
      const requestType = types[nameOf(method)];
      const responseType = types[`${nameOf(method)}Answer`] ?? types.Unread;
      if (!requestType || !responseType) throw new TypeError(`${method} is not described`);
      const deadline = Date.now() + (method === 'KV/DeleteRange' ? DELETE_TIMEOUT : TIMEOUT);
      const path = `/etcdserverpb.${method}`;
      client.makeUnaryRequest(
        path,
        requestType.serialize,
        responseType.deserialize,
        request,
        { deadline },
        (error, answer) => {
          if (!error) resolve((answer?.list ?? []) as Item[]);
          else if (tolerated.some((text) => error.details.includes(text))) resolve(undefined);
          else reject(error);
        },
      );
    });
}

/**
 * Runs `work` against one etcd endpoint. If that endpoint is unavailable or too slow, `work` starts again on the next.
 */
export async function withEtcd<T>(login: Login, work: (call: Call) => Promise<T>): Promise<T> {
  const failures: string[] = [];
  for (const endpoint of login.endpoints) {
    const client = connect(endpoint, login);
    try {
      return await work(callOn(client, login.signal));
    } catch (error) {
      login.signal.throwIfAborted();
      const { code, details } = error as Partial<ServiceError>;
      if (details === undefined) throw error;
      // Timestamps are removed from the message, or each failure would look new and cause a status write.
      const cause = code === status.DEADLINE_EXCEEDED ? 'no answer in time' : details;
      failures.push(`etcd at ${endpoint}: ${cause.replace(/ \(\d{4}-[^)]*\)|\.? Resolution note:.*/gs, '')}`);
      if (code !== status.UNAVAILABLE && code !== status.DEADLINE_EXCEEDED) break;
    } finally {
      client.close();
    }
  }
  throw new Error(failures.join('; '));
}
