import { Agent, request as send } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'yaml';

/** A client of the API server in a kubeconfig's first context. It shares no code with the product. */
export function restClient(kubeconfig, agentOptions) {
  const { clusters, users } = parse(kubeconfig);
  const [{ cluster }, { user }] = [clusters[0], users[0]];
  const pem = (data) => data && Buffer.from(data, 'base64');
  const tls = {
    ca: pem(cluster['certificate-authority-data']),
    cert: pem(user['client-certificate-data']),
    key: pem(user['client-key-data']),
  };
  const agent = new Agent({ ...tls, keepAlive: true, maxSockets: 32, ...agentOptions });

  /** Gives the answer's JSON, or else its text. A refusal throws an error with `code` and `body`. */
  async function request(method, path, body, type = 'application/json', tries = 50) {
    const headers = { 'content-type': type, ...(user.token && { authorization: `Bearer ${user.token}` }) };
    const payload = body === undefined ? '' : JSON.stringify(body);
    headers['content-length'] = Buffer.byteLength(payload);
    const response = await new Promise((resolve, reject) => {
      const options = { method, agent, headers, signal: AbortSignal.timeout(60_000) };
      send(cluster.server + path, options, resolve)
        .on('error', reject)
        .end(payload);
    });
    const raw = await text(response);
    const answer = response.headers['content-type']?.includes('json') ? JSON.parse(raw) : raw;
    if (response.statusCode < 300) return answer;
    // An API server refuses the first lists of a kind while it fills its cache.
    if (response.statusCode === 429 && raw.includes('(re)initializing') && tries > 1)
      return sleep(100).then(() => request(method, path, body, type, tries - 1));
    const error = new Error(`${method} ${path}: ${response.statusCode} ${answer.message ?? raw}`);
    throw Object.assign(error, { code: response.statusCode, body: answer });
  }
  const absent = (error) => {
    if (error.code !== 404) throw error;
  };

  return {
    server: cluster.server,
    tls,
    request,
    /** `undefined` on 404. */
    get: (path) => request('GET', path).catch(absent),
    post: (path, body) => request('POST', path, body),
    put: (path, body) => request('PUT', path, body),
    /** A merge patch, or a JSON Patch if given an array. */
    patch: (path, patch) =>
      request('PATCH', path, patch, `application/${Array.isArray(patch) ? 'json' : 'merge'}-patch+json`),
    /** Forced server-side apply to the object's own path. */
    apply: (path, body, manager = 'test') =>
      request(
        'PATCH',
        `${path}${path.includes('?') ? '&' : '?'}fieldManager=${manager}&force=true`,
        body,
        'application/apply-patch+yaml',
      ),
    /** `undefined` on 404. */
    delete: (path, options) => request('DELETE', path, options).catch(absent),
    close: () => agent.destroy(),
  };
}
