import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { UsageError } from '../errors.js';
import type { Endpoint } from '../kube/endpoint.js';
import { quoted, some } from '../text/phrases.js';
import { type Entry, type Fields, KubeconfigFiles, readCredentials as read } from './kubeconfig-files.js';
import { pluginOf } from './plugins.js';

/** A token file is read again after this many milliseconds, because the token in it may be rotated. */
const TOKEN_FILE_TTL = 60_000;

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

interface Choice {
  kubeconfig?: string;
  context?: string;
  /** The flag that sets `context`, for messages. */
  contextFlag?: string;
}

export interface OwnEndpoint extends Endpoint {
  /** The default namespace of the kubeconfig's context, or the namespace of the pod's service account. */
  namespace: string;
}

/**
 * The API server that this process was told to use, found as kubectl finds it: the files in `KUBECONFIG`, else
 * `~/.kube/config`, else the pod's service account. The operator wrote this kubeconfig, so it is trusted to run
 * commands and read files.
 */
export function ownEndpoint({ kubeconfig, context, contextFlag = '--context' }: Choice): OwnEndpoint {
  const wanted = kubeconfig?.split(delimiter).filter(Boolean) ?? [join(homedir(), '.kube', 'config')];
  const paths = wanted.filter((path) => existsSync(path));
  if (paths.length > 0) return fromFiles(new KubeconfigFiles(paths), context, contextFlag);
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  if (kubeconfig || !host) {
    throw new UsageError(
      `no kubeconfig at ${wanted.join(' or ')}: set KUBECONFIG, for instance from the env file that "clusterbus dev" writes`,
    );
  }
  return {
    server: `https://${host.includes(':') ? `[${host}]` : host}:${port}`,
    ca: read(`${SERVICE_ACCOUNT}/ca.crt`),
    namespace: read(`${SERVICE_ACCOUNT}/namespace`).trim(),
    ...tokenFrom(`${SERVICE_ACCOUNT}/token`),
  };
}

function fromFiles(files: KubeconfigFiles, chosen: string | undefined, flag: string): OwnEndpoint {
  const names = files.names('context');
  const name = chosen || files.currentContext || (names.length === 1 ? names[0] : undefined);
  if (name === undefined) {
    const offered = some(names, 10) || 'it has none';
    throw new UsageError(`${files.paths.join(', ')} has no current-context: choose one with ${flag} (${offered})`);
  }
  const context = files.entry('context', name, `: choose one with ${flag}`);
  const namedBy = `, which the context ${quoted(name)} names`;
  const cluster = files.entry('cluster', context.fields.cluster, namedBy);
  const user = context.fields.user ? files.entry('user', context.fields.user, namedBy) : undefined;
  refuseUnmeantIdentity(context, user);

  const { fields } = cluster;
  const ca = pemOf(fields['certificate-authority-data'], fields['certificate-authority'], cluster.dir);
  const insecure = fields['insecure-skip-tls-verify'] ?? false;
  // To kubectl, a server with no scheme and no TLS settings is plain HTTP, and gets no credentials.
  const hasTls = ca || insecure || user?.fields['client-certificate'] || user?.fields['client-certificate-data'];
  const login = hasTls || fields.server.includes('://') ? user : undefined;
  const endpoint: OwnEndpoint = {
    server: serverOf(cluster, hasTls ? 'https' : 'http'),
    namespace: context.fields.namespace || 'default',
    ca,
    servername: fields['tls-server-name'] || undefined,
    insecure,
    ...(login && credentialsOf(login)),
  };
  const { exec, 'auth-provider': authProvider }: Fields<'user'> = login?.fields ?? {};
  if (login && exec?.command.includes('/')) exec.command = resolve(login.dir, exec.command);
  const proxyUrl = fields['proxy-url'] || undefined;
  return exec || authProvider || proxyUrl
    ? { ...endpoint, ...pluginOf(endpoint, { exec, authProvider, proxyUrl }) }
    : endpoint;
}

/** Refuses what would connect as someone else than its author meant: anonymously by a typo, or with more rights. */
function refuseUnmeantIdentity(context: Entry<'context'>, user: Entry<'user'> | undefined): void {
  if (user && (user.fields.as || user.fields['as-uid'] || user.fields['as-groups']?.length))
    throw new UsageError(`${user.where}: impersonation (user.as) is not supported; use that account's own credentials`);
  if (user && Object.values(user.fields).some(Boolean)) return;
  const typo = user ? user.strayKey() : context.strayKey(['user']);
  if (typo) throw new UsageError(`${(user ?? context).where} ${typo}`);
}

function serverOf({ fields, where }: Entry<'cluster'>, scheme: string): string {
  const given = fields.server.trim();
  const server = given.includes('://') ? given : `${scheme}://${given}`;
  if (URL.canParse(server) && /^https?:/i.test(server)) return server;
  throw new UsageError(`${where}: server must be a URL, such as https://example.com:6443`);
}

function pemOf(data: string | null | undefined, path: string | null | undefined, dir: string): string | undefined {
  if (data) return Buffer.from(data, 'base64').toString();
  return path ? read(resolve(dir, path)) : undefined;
}

function credentialsOf({ fields, dir }: Entry<'user'>): Pick<Endpoint, 'cert' | 'key' | 'headers' | 'refresh'> {
  const { token, tokenFile, username, password } = fields;
  const basic = username && `Basic ${Buffer.from(`${username}:${password ?? ''}`).toString('base64')}`;
  const authorization = token ? `Bearer ${token.trim()}` : basic;
  return {
    cert: pemOf(fields['client-certificate-data'], fields['client-certificate'], dir),
    key: pemOf(fields['client-key-data'], fields['client-key'], dir),
    ...(authorization && { headers: () => ({ authorization }) }),
    ...(tokenFile && tokenFrom(resolve(dir, tokenFile))),
  };
}

/** A projected token is replaced while we run, so the file is read again each minute and after a 401. */
function tokenFrom(path: string): Pick<Endpoint, 'headers' | 'refresh'> {
  let token = '';
  let expires = 0;
  return {
    headers() {
      if (performance.now() >= expires) {
        token = read(path).trim();
        expires = performance.now() + TOKEN_FILE_TTL;
      }
      return { authorization: `Bearer ${token}` };
    },
    refresh() {
      expires = 0;
    },
  };
}
