import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, UsageError } from '../../platform/errors.js';
import { stringifyJson } from '../../platform/text/exact-json.js';
import type { PageConnections } from './api.js';
import { NotFound } from './not-found.js';
import { type Routes, routesOf } from './routes.js';

export const DEFAULT_PORT = 7480;

/** The build bundles ui/ into these files of dist/bundle. */
const BUNDLE = new URL('../../../bundle/', import.meta.url);
const FILES = {
  'index.html': 'text/html',
  'page.css': 'text/css',
  'page.js': 'text/javascript',
  'icon.svg': 'image/svg+xml',
};

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    ...['script', 'style', 'img', 'connect'].map((what) => `${what}-src 'self'`),
    ...['base-uri', 'form-action', 'frame-ancestors'].map((what) => `${what} 'none'`),
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};

/**
 * Any other host name could be another site's, made to resolve to loopback (DNS rebinding). Any port is allowed,
 * because the page may be reached through a tunnel.
 */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

interface PageResponse {
  code: number;
  type: string;
  body: string | Buffer;
}

const errorResponse = (code: number, text: string): PageResponse => ({ code, type: 'text/plain', body: `${text}\n` });
const json = (value: object): PageResponse => ({ code: 200, type: 'application/json', body: stringifyJson(value) });

async function respond(
  { method, url = '', headers }: IncomingMessage,
  routes: Routes,
  files: Map<string, PageResponse>,
): Promise<PageResponse> {
  if (!OWN_HOST.test(headers.host ?? '')) return errorResponse(403, 'Open this page as 127.0.0.1 or localhost.');
  if (method !== 'GET' && method !== 'HEAD') return errorResponse(405, 'This page is read-only.');
  const [, path = '', query] = /^([^?]*)\??(.*)$/s.exec(url) ?? [];
  const file = files.get(path === '/' ? '/index.html' : path);
  if (file) return file;
  if (!['same-origin', 'none', undefined].includes(headers['sec-fetch-site']))
    return errorResponse(403, 'Only the page itself may ask.');
  const route = routes.get(path);
  if (!route) return errorResponse(404, 'There is no such page.');
  return json(await route(Object.fromEntries(new URLSearchParams(query))));
}

function codeOf(error: unknown): number {
  if (error instanceof NotFound) return 404;
  return error instanceof UsageError ? 400 : 502;
}

/**
 * Serves the page until the signal aborts, and returns its URL. It listens on the first of `ports` that is free, where
 * 0 means any. The page has no login, so it binds to loopback whatever CLUSTERBUS_HOST says.
 */
export async function servePage(
  connections: PageConnections,
  signal: AbortSignal,
  ports: number | readonly number[] = [DEFAULT_PORT, 0],
): Promise<string> {
  const files = new Map(
    Object.entries(FILES).map(([name, type]) => [
      `/${name}`,
      { code: 200, type, body: readFileSync(new URL(name, BUNDLE)) },
    ]),
  );
  const routes = routesOf(connections, signal);
  const server = createServer((request, response) => {
    void respond(request, routes, files)
      .catch((error: unknown) => errorResponse(codeOf(error), messageOf(error)))
      .then(({ code, type, body }) => {
        const allow = code === 405 ? { allow: 'GET, HEAD' } : {};
        response.writeHead(code, { ...HEADERS, ...allow, 'content-type': `${type}; charset=utf-8` }).end(body);
      });
  });
  const open = ([port = 0, ...others]: readonly number[]): Promise<unknown> =>
    once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
      if (others.length > 0) return open(others);
      throw new Error(`cannot listen on port ${port} (${messageOf(error)}): give another --port, or none`);
    });
  await open([ports].flat());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const close = (): void => server.close().closeAllConnections();
  if (signal.aborted) close();
  else signal.addEventListener('abort', close);
  return url;
}
