import { createPrivateKey, X509Certificate } from 'node:crypto';
import { isIPv4 } from 'node:net';
import { PermanentError } from '../errors.js';
import type { Endpoint } from '../kube/endpoint.js';
import { isNear } from '../text/near-matches.js';
import { booleanOf } from '../yaml/scalars.js';
import { isMapping } from '../yaml/values.js';
import { readTenantYaml } from './tenant-yaml.js';

const EXPORT = 'save it with "kubectl config view --minify --flatten"';
const JOIN =
  'use "clusterbus join --push --member-context CONTEXT NAMESPACE/NAME" to make an account in the member, with a kubeconfig of its own';
const READS = `would read a file: to put its content inline, ${EXPORT}`;
const IMPERSONATES = 'asks for impersonation, which is not supported: give the credentials of that user itself';

/** Fields that are refused. Ignoring one would connect in another way, or with more rights, than its author meant. */
const REFUSED = {
  cluster: {
    'certificate-authority': READS,
    'proxy-url': 'asks for a proxy, which is not supported: give an address that the hub reaches, or use an agent',
  },
  user: {
    exec: `would run a command: ${JOIN}`,
    'auth-provider': `would run a plugin: ${JOIN}`,
    tokenFile: 'would read a file: put the token itself in "token"',
    'token-file': 'would read a file: put the token itself in "token"',
    'client-certificate': READS,
    'client-key': READS,
    as: IMPERSONATES,
    'as-uid': IMPERSONATES,
    'as-groups': IMPERSONATES,
    'as-user-extra': IMPERSONATES,
  },
};

/** A mapping in the kubeconfig. `path` is what goes before a field's name in a message. */
interface Section {
  path: string;
  fields: Record<string, unknown>;
}

/** An entry of `clusters`, `users` or `contexts`. */
interface Item {
  path: string;
  item: Record<string, unknown>;
}

/**
 * Reads a kubeconfig that a tenant wrote, and that is therefore not trusted: this runs no command and reads no file.
 * Only the context in use is checked. Throws a `PermanentError` that names the field and never quotes a value, which
 * may be a secret.
 */
export function parseTenantKubeconfig(source: string | Uint8Array): Endpoint {
  const read = readTenantYaml(source);
  if ('fault' in read) throw invalid(`${read.fault}: ${EXPORT}`);
  if (!isMapping(read.value)) throw invalid('has no fields: store the file as it is, and not in base64 twice');
  const root = { path: '', fields: read.value };

  const context = contextOf(root);
  const cluster = entry(root, 'cluster', context, 'cluster');
  const user = textOf(context, 'user') === undefined ? { path: '', fields: {} } : entry(root, 'user', context, 'user');
  refuseAny(user, REFUSED.user);
  refuseAny(cluster, REFUSED.cluster);
  return { server: serverOf(cluster), ...trustOf(cluster), ...credentialsOf(user) };
}

function invalid(why: string, reason = 'InvalidKubeconfig'): PermanentError {
  return new PermanentError(`the kubeconfig ${why}`, { reason });
}

function wrong({ path }: Section, field: string, why: string, reason?: string): PermanentError {
  return invalid(`field ${path}${field} ${why}`, reason);
}

function textOf(section: Section, field: string): string | undefined {
  const value = section.fields[field] ?? '';
  if (typeof value !== 'string') throw wrong(section, field, 'must be text');
  return value === '' ? undefined : value;
}

function refuseAny(section: Section, refused: Record<string, string>): void {
  for (const [field, why] of Object.entries(refused)) {
    const value = section.fields[field] ?? '';
    const empty = value === '' || (why === IMPERSONATES && Object.keys(value).length === 0);
    if (!empty) throw wrong(section, field, why, 'UnsafeKubeconfig');
  }
}

/** The entries of a list. One that is not a mapping has no name, so nothing uses it. */
function entries(root: Section, sort: string): Item[] {
  const list = root.fields[`${sort}s`] ?? [];
  if (!Array.isArray(list)) throw wrong(root, `${sort}s`, 'must be a list of named entries');
  return list.flatMap((item: unknown, index) => (isMapping(item) ? { path: `${sort}s[${index}]`, item } : []));
}

function sectionOf({ path, item }: Item, sort: string): Section {
  const fields = item[sort] ?? {};
  if (!isMapping(fields)) throw invalid(`field ${path}.${sort} must be a mapping`);
  return { path: `${path}.${sort}.`, fields };
}

/** The cluster, user or context that a field of `from` names. */
function entry(root: Section, sort: string, from: Section, field: string): Section {
  const name = textOf(from, field);
  const all = entries(root, sort);
  const [found, duplicate] = all.filter(({ item }) => item.name === name);
  if (duplicate) throw wrong(from, field, `names two entries of ${sort}s: remove or rename one`);
  if (found) return sectionOf(found, sort);
  const near = all.find(({ item }) => name && typeof item.name === 'string' && isNear(name, item.name));
  const hint = near ? `: ${near.path}.name is spelt almost the same` : '';
  throw wrong(from, field, `must be the name of an entry of ${sort}s${hint}`);
}

function contextOf(root: Section): Section {
  if (textOf(root, 'current-context') !== undefined) return entry(root, 'context', root, 'current-context');
  const [only, another] = entries(root, 'context');
  if (!only) throw wrong(root, 'contexts', `has no entry: ${EXPORT}`);
  if (another)
    throw wrong(root, 'current-context', 'must choose one of the contexts: run "kubectl config use-context"');
  return sectionOf(only, 'context');
}

function serverOf(cluster: Section): string {
  const text = textOf(cluster, 'server')?.trim() ?? '';
  const address = text.includes('://') ? text : `https://${text}`;
  const url = !/\s/.test(address) && URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !['https:', 'http:'].includes(url.protocol)) {
    throw wrong(cluster, 'server', 'must be a URL, such as https://example.com:6443');
  }
  if (url.username || url.password || /[?#]/.test(address)) {
    throw wrong(cluster, 'server', 'must have no user, password, query or fragment');
  }
  const { hostname } = url;
  const loopback = ['localhost', '[::1]'].includes(hostname) || (isIPv4(hostname) && hostname.startsWith('127.'));
  if (url.protocol === 'http:' && !loopback) {
    throw wrong(cluster, 'server', 'must be https: plain http is for loopback only', 'UnsafeKubeconfig');
  }
  let path = url.pathname;
  while (path.endsWith('/')) path = path.slice(0, -1);
  return url.origin + path;
}

/** Decodes the PEM in a base64 field, and parses it with `parse`. */
function pemOf<T>(section: Section, field: string, what: string, parse: (pem: string) => T) {
  const data = textOf(section, field);
  if (data === undefined) return undefined;
  refuseRedacted(section, field, data);
  const pem = Buffer.from(data, 'base64').toString();
  try {
    return { data, pem, parsed: parse(pem) };
  } catch {
    throw wrong(section, field, `must be ${what} in PEM, encoded as base64`);
  }
}

function refuseRedacted(section: Section, field: string, value: string | undefined): void {
  if (value === 'REDACTED' || value === 'DATA+OMITTED')
    throw wrong(section, field, `was left out by kubectl: ${EXPORT}`);
}

function trustOf(cluster: Section): Pick<Endpoint, 'ca' | 'servername' | 'insecure'> {
  const ca = pemOf(cluster, 'certificate-authority-data', 'a certificate', (pem) => new X509Certificate(pem))?.pem;
  const skip = textOf(cluster, 'insecure-skip-tls-verify') ?? 'false';
  const insecure = booleanOf(skip.toLowerCase());
  if (insecure === undefined) throw wrong(cluster, 'insecure-skip-tls-verify', 'must be true or false');
  if (insecure && ca) {
    throw wrong(cluster, 'insecure-skip-tls-verify', 'contradicts certificate-authority-data: remove one of them');
  }
  const servername = textOf(cluster, 'tls-server-name')?.trim();
  if (servername && !/^[\w.:-]{1,253}$/.test(servername))
    throw wrong(cluster, 'tls-server-name', 'must be a host name');
  return { ...(ca && { ca }), ...(servername && { servername }), ...(insecure && { insecure }) };
}

function credentialsOf(user: Section): Pick<Endpoint, 'cert' | 'key' | 'headers' | 'secrets'> {
  const cert = pemOf(user, 'client-certificate-data', 'a certificate', (pem) => new X509Certificate(pem));
  const key = pemOf(user, 'client-key-data', 'a private key with no passphrase', (pem) => createPrivateKey(pem));
  if (cert && !key) throw wrong(user, 'client-key-data', 'is missing: a client certificate needs its key');
  if (key && !cert) throw wrong(user, 'client-certificate-data', 'is missing: a client key needs its certificate');
  if (cert && key && !cert.parsed.checkPrivateKey(key.parsed)) {
    throw wrong(user, 'client-key-data', 'is not the key of client-certificate-data');
  }

  const token = textOf(user, 'token')?.trim();
  refuseRedacted(user, 'token', token);
  if (token && !/^[!-~]+$/.test(token)) throw wrong(user, 'token', 'must be one word of ASCII, with no line break');
  const [username, password] = [textOf(user, 'username'), textOf(user, 'password')];
  if (token && (username ?? password)) throw wrong(user, 'token', 'contradicts username and password: keep one way');
  const basic = (username ?? password) && Buffer.from(`${username ?? ''}:${password ?? ''}`).toString('base64');
  const authorization = token ? `Bearer ${token}` : basic && `Basic ${basic}`;

  return {
    ...(cert && key && { cert: cert.pem, key: key.pem }),
    ...(authorization && { headers: () => ({ authorization }) }),
    secrets: [token, password, basic, key?.data, key?.pem].filter((secret): secret is string => Boolean(secret)),
  };
}
