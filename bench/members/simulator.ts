// A process that stands in for many members, each under a path of its own. It keeps objects in memory, answers what
// the roles ask, and notes when each namespace and add-on arrives. It validates nothing, and takes no time of its own.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { type AddressInfo, createServer as createListener, type Server, type Socket } from 'node:net';
import { LOOPBACK } from '../../src/dev/servers/ports.js';
import { ApiError } from '../../src/platform/kube/api-error.js';
import { ADD_ON_LABEL } from './add-on.js';
import { Collection, currentVersion, type Filter, filterOf, type Stored } from './collection.js';
import { contentDigestOf, withSharedContent } from './contents.js';
import type { Served } from './simulated.js';

const FIXED_ANSWERS: Record<string, unknown> = {
  '/readyz': 'ok',
  '/version': { gitVersion: 'v1.34.0' },
  '/api': { versions: ['v1'] },
  '/api/v1': {
    resources: [
      { name: 'namespaces', kind: 'Namespace', namespaced: false },
      { name: 'configmaps', kind: 'ConfigMap', namespaced: true },
    ],
  },
  '/apis/apiextensions.k8s.io/v1': {
    resources: [{ name: 'customresourcedefinitions', kind: 'CustomResourceDefinition', namespaced: false }],
  },
};
/** The status that an object has from its creation, by its plural. */
const STATUSES: Record<string, object> = {
  namespaces: { phase: 'Active' },
  customresourcedefinitions: { conditions: ['NamesAccepted', 'Established'].map((type) => ({ type, status: 'True' })) },
};
const MEMBER = /^\/(\d+)(.*)$/;
const OBJECTS =
  /^\/(?:api|apis\/apiextensions\.k8s\.io)\/v1\/(?:namespaces\/([^/]+)\/)?(namespaces|configmaps|customresourcedefinitions)(?:\/([^/]+))?$/;
const JSON_TYPE = { 'content-type': 'application/json' };

/** By member and plural. */
const collections = new Map<string, Collection>();
/** By namespace or add-on: milliseconds on the machine's monotonic clock, which all processes share. */
const arrivals = new Map<string, number[]>();
const served: Served = { requests: 0, writes: 0 };
let awaited: (() => void) | undefined;
/** The connections of the members that will go away, until they do. */
let leaving: Set<Socket> | undefined = new Set();

function answer(response: ServerResponse, code: number, body: unknown): void {
  const text = JSON.stringify(body);
  response.writeHead(code, { ...JSON_TYPE, 'content-length': Buffer.byteLength(text) }).end(text);
}

/** An object as the request wants it: whole, or only its metadata. */
const shown = ({ req }: ServerResponse, object: Stored): Stored =>
  req.headers.accept?.includes('PartialObjectMetadata') ? { metadata: object.metadata } : object;

function watch(collection: Collection, filter: Filter, query: URLSearchParams, response: ServerResponse): void {
  response.writeHead(200, JSON_TYPE).flushHeaders();
  const send = (type: string, object: unknown): void => void response.write(`${JSON.stringify({ type, object })}\n`);
  const since = Number(query.get('resourceVersion'));
  const unwatch = collection.watch(filter, since, (type, object) => send(type, shown(response, object)));
  const end = (): void => {
    unwatch();
    for (const timer of timers) clearTimeout(timer);
    response.end();
  };
  const timeout = Number(query.get('timeoutSeconds') ?? 1800) * 1000;
  const timers = [setTimeout(end, timeout)];
  if (query.get('allowWatchBookmarks') === 'true') {
    // An API server sends one each minute, and one 2 s before the watch ends.
    const bookmark = (): void => send('BOOKMARK', { metadata: { resourceVersion: currentVersion() } });
    timers.push(setInterval(bookmark, 60_000), setTimeout(bookmark, Math.max(0, timeout - 2000)));
  }
  response.on('close', end);
}

function collectionOf(member: string, plural: string): Collection {
  const key = `${member} ${plural}`;
  let collection = collections.get(key);
  if (!collection) {
    collections.set(key, (collection = new Collection()));
    if (plural === 'namespaces') collection.create({ metadata: { name: 'kube-system' } }, 'kube-apiserver');
  }
  return collection;
}

function noteArrival(name: string): void {
  const times = arrivals.get(name) ?? [];
  arrivals.set(name, times);
  times.push(Number(process.hrtime.bigint()) / 1e6);
  awaited?.();
}

function serveMember(
  { method = '', headers }: IncomingMessage,
  url: URL,
  body: string,
  response: ServerResponse,
): void {
  const { pathname, searchParams: query } = url;
  served.requests++;
  if (method !== 'GET') served.writes++;
  const [, member = '', path = ''] = MEMBER.exec(pathname) ?? [];
  if (path in FIXED_ANSWERS) return answer(response, 200, FIXED_ANSWERS[path]);
  const [, namespace, plural, name] = OBJECTS.exec(path) ?? [];
  const type = headers['content-type'] ?? '';
  const known = method === 'GET' || method === 'POST' || (method === 'PATCH' && /\/(apply|merge)-patch/.test(type));
  if (!plural || !known || query.has('fieldSelector') || query.has('dryRun'))
    throw new ApiError(400, 'BadRequest', `${method} ${path}${url.search} is not simulated`);

  const collection = collectionOf(member, plural);
  if (method === 'GET') {
    if (name) return answer(response, 200, shown(response, collection.get({ namespace, name })));
    const filter = filterOf(namespace, query.get('labelSelector') ?? '');
    if (query.has('watch')) return watch(collection, filter, query, response);
    const items = collection.list(filter).map((object) => shown(response, object));
    return answer(response, 200, { items, metadata: { resourceVersion: currentVersion() } });
  }
  const sent = JSON.parse(body) as Partial<Stored>;
  const object = { ...sent, metadata: { ...sent.metadata, namespace, name: name ?? sent.metadata?.name ?? '' } };
  const creates = method === 'POST' || (type.includes('apply') && !collection.has(object.metadata));
  if (!creates) return answer(response, 200, shown(response, collection.patch(object)));
  const addOn = object.metadata.labels?.[ADD_ON_LABEL];
  const stored = { ...(addOn ? withSharedContent(object) : object), status: STATUSES[plural] };
  const created = collection.create(stored, query.get('fieldManager'));
  if (addOn ?? plural === 'namespaces') noteArrival(addOn ?? created.metadata.name);
  answer(response, 201, shown(response, created));
}

/** What the benchmark's driver asks. */
function serveDriver({ pathname, searchParams: query }: URL, response: ServerResponse): void {
  if (pathname === '/driver/served') return answer(response, 200, served);
  if (pathname === '/driver/outage') {
    for (const socket of leaving ?? []) socket.destroy();
    leaving = undefined;
    return answer(response, 200, {});
  }
  if (pathname === '/driver/namespaces') {
    const held = [...collections].flatMap(([key, collection]) =>
      key.endsWith(' namespaces') ? collection.list().map(({ metadata }) => `${key} ${metadata.name}`) : [],
    );
    return answer(response, 200, held.sort());
  }
  if (pathname === '/driver/objects') {
    const filter = filterOf(undefined, `${ADD_ON_LABEL}=${query.get('name') ?? ''}`);
    const held = [...collections].flatMap(([key, collection]) =>
      collection.list(filter).map((object) => `${key} ${object.metadata.name} ${contentDigestOf(object)}`),
    );
    return answer(response, 200, held.sort());
  }
  awaited = () => {
    const times = arrivals.get(query.get('name') ?? '') ?? [];
    if (times.length < Number(query.get('count'))) return;
    awaited = undefined;
    answer(response, 200, times);
  };
  awaited();
}

function serve(request: IncomingMessage, body: string, response: ServerResponse): void {
  const url = new URL(request.url ?? '', `https://${LOOPBACK}`);
  if (url.pathname.startsWith('/driver/')) return serveDriver(url, response);
  try {
    serveMember(request, url, body, response);
  } catch (error) {
    // A request that is not simulated ends the process, and with it the trial, whose figures would be false.
    if (!(error instanceof ApiError) || error.code === 400) throw error;
    const { code, reason, message } = error;
    answer(response, code, { kind: 'Status', status: 'Failure', code, reason, message });
  }
}

const answering = createServer({ cert: process.env.CERT, key: process.env.KEY }, (request, response) => {
  let body = '';
  request.setEncoding('utf8').on('data', (chunk: string) => (body += chunk));
  request.on('end', () => serve(request, body, response));
});
// Longer than the long rest, so that the direct side keeps its connections.
answering.keepAliveTimeout = 120_000;

/** A port whose members answer until the outage. From then on `fail` gets its connections. */
const unreliable = (fail: (socket: Socket) => void): Server =>
  createListener({ noDelay: true }, (socket) => {
    if (!leaving) return fail(socket);
    leaving.add(socket);
    answering.emit('connection', socket);
  });
const hanging = unreliable((socket) => socket.on('error', () => undefined).resume());
const refusing = unreliable((socket) => socket.resetAndDestroy());

const listen = (server: Server): Promise<number> =>
  new Promise((resolve) =>
    server.listen({ host: LOOPBACK, port: 0, backlog: 16_384 }, () => resolve((server.address() as AddressInfo).port)),
  );
console.log(`ports ${(await Promise.all([answering, hanging, refusing].map(listen))).join(' ')}.`);
