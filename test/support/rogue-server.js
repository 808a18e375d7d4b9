// A loopback API server that passes its probes, and misbehaves when it is asked for ConfigMaps.
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';

const JSON_TYPE = { 'content-type': 'application/json' };
const MEBIBYTE = 'x'.repeat(2 ** 20);

export const reply = (response, body, code = 200) =>
  response.writeHead(code, JSON_TYPE).end(typeof body === 'string' ? body : JSON.stringify(body));
export const pageOf = (items, next) => ({ items, metadata: { resourceVersion: '1', continue: next } });
export const eventOf = (name) => `${JSON.stringify({ type: 'ADDED', object: { metadata: { name } } })}\n`;

/** Sends the text again and again, as fast as it is read. */
export function pour(response, text, code = 200) {
  const source = new Readable({ read: () => setImmediate(() => source.push(text)) });
  source.pipe(response.writeHead(code, JSON_TYPE));
}

export function drip(response) {
  response.writeHead(200, JSON_TYPE);
  const timer = setInterval(() => response.write(' '), 20);
  response.on('close', () => clearInterval(timer));
}

const inventoryIdIn = (query) => /[0-9a-f]{16}/.exec(query.get('labelSelector'))?.[0];
const packed = (json) => ({ 'json.gz': gzipSync(json).toString('base64') });

/** Passes watches on to `watch`. It lists nothing but an inventory, which makes an executor watch ConfigMaps. */
export const inWatches = (watch) => (response, query) => {
  if (query.has('watch')) return watch(response);
  const id = inventoryIdIn(query);
  const entry = { sender: 's', fn: 'f', apiVersion: 'v1', kind: 'ConfigMap', namespace: 'n', name: 'c', left: true };
  const binaryData = packed(JSON.stringify({ v: 1, entries: [entry] }));
  reply(response, pageOf(id ? [{ metadata: { name: `inventory-${id}-0` }, binaryData }] : []));
};

/** Each is given the response, and the request's query. */
export const BEHAVIOURS = {
  'endless-pages': (response) => reply(response, pageOf([], 'more')),
  'huge-pages': (response) => reply(response, pageOf([{ metadata: { name: 'a' }, data: MEBIBYTE }], 'more')),
  'endless-answer': (response) => pour(response, MEBIBYTE),
  'endless-event': inWatches((response) => pour(response, MEBIBYTE)),
  flood: inWatches((response) => pour(response, eventOf('a').repeat(1000))),
  drip,
  'null-items': (response) => reply(response, pageOf([null])),
  'inventory-bomb'(response, query) {
    const [id, binaryData] = [inventoryIdIn(query), packed(`"${MEBIBYTE.repeat(7)}"`)];
    const partOf = (_, part) => ({ metadata: { name: `inventory-${id}-${part}` }, binaryData });
    reply(response, pageOf(Array.from({ length: 128 }, partOf)));
  },
};

/**
 * It speaks HTTPS if it is given an `identity`. `paths` replaces its answers to other paths. `requests` counts those
 * for ConfigMaps.
 */
export async function rogueServer(behaviour, identity, paths = {}) {
  const resources = [
    { name: 'namespaces', kind: 'Namespace', namespaced: false },
    { name: 'configmaps', kind: 'ConfigMap', namespaced: true },
  ];
  const server = (identity ? https : http).createServer({ ...identity, keepAliveTimeout: 0 }, (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'https://127.0.0.1');
    if (paths[pathname]) return paths[pathname](response);
    if (pathname === '/readyz') return response.end('ok');
    if (pathname === '/api/v1') return reply(response, { resources });
    if (!pathname.includes('/configmaps')) return reply(response, { metadata: { name: 'kube-system', uid: 'rogue' } });
    if (request.method !== 'GET') return reply(response, { reason: 'Forbidden', message: 'it is read-only' }, 403);
    rogue.requests++;
    behaviour(response, searchParams);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const rogue = { port: server.address().port, requests: 0, close: () => server.close().closeAllConnections() };
  return rogue;
}
