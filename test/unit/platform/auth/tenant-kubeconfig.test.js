import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { PermanentError } from 'clusterbus';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { openPki } from '../../../../dist/src/dev/servers/pki.js';
import { parseTenantKubeconfig } from '../../../../dist/src/platform/auth/tenant-kubeconfig.js';
import { KUBECONFIGS } from '../../../fixtures/saved-files.js';

const TOKEN = 'hunter2-do-not-print';
const SERVER = 'https://member.example:6443';
const base64 = (text) => Buffer.from(text).toString('base64');
const seeded = { seed: 2, numRuns: 300 };

const folder = await mkdtemp(join(tmpdir(), 'clusterbus-'));
const pki = await openPki(join(folder, 'pki.json'));
await rm(folder, { recursive: true });
const certificate = { 'client-certificate-data': base64(pki.admin.cert), 'client-key-data': base64(pki.admin.key) };

const config = ({ cluster, user = { token: TOKEN }, ...root } = {}) => ({
  apiVersion: 'v1',
  kind: 'Config',
  'current-context': 'main',
  clusters: [{ name: 'c', cluster: { server: SERVER, ...cluster } }],
  users: [{ name: 'u', user }],
  contexts: [{ name: 'main', context: { cluster: 'c', user: 'u' } }],
  ...root,
});
const yaml = (changes) => stringify(config(changes));
const plain = yaml();

function parsed(text) {
  const { headers, secrets, ...endpoint } = parseTenantKubeconfig(text);
  return { ...endpoint, ...headers?.(), secrets };
}

function refusal(text) {
  try {
    parseTenantKubeconfig(text);
  } catch (error) {
    expect(error).toBeInstanceOf(PermanentError);
    expect(inspect(error)).not.toContain('hunter2');
    return error;
  }
  throw new Error('the kubeconfig was accepted');
}

describe('a kubeconfig works as people save it', () => {
  const other = {
    clusters: [{ name: 'eks', cluster: { server: 'https://other.example', 'certificate-authority': 'ca.crt' } }],
    users: [{ name: 'eks', user: { exec: { command: 'aws' } } }],
    contexts: [{ name: 'eks', context: { cluster: 'eks', user: 'eks' } }],
  };
  const several = Object.fromEntries(
    Object.entries(other).map(([list, items]) => [list, [...items, ...config()[list]]]),
  );

  test.each(
    Object.entries({
      YAML: plain,
      JSON: JSON.stringify(config()),
      'JSON indented with tabs': JSON.stringify(config(), null, '\t'),
      CRLF: plain.replaceAll('\n', '\r\n'),
      'a BOM': `\ufeff${plain}`,
      'JSON with a BOM': `\ufeff${JSON.stringify(config())}`,
      'UTF-16 from PowerShell': Buffer.from(`\ufeff${plain.replaceAll('\n', '\r\n')}`, 'utf16le'),
      'UTF-16 that a function has decoded as UTF-8': Buffer.from(`\ufeff${plain}`, 'utf16le').toString(),
      'Latin-1 in a field that is not used': Buffer.from(`${plain}owner: René\n`, 'latin1'),
      'document markers and comments': `# prod\n---\n${plain}---\n`,
      'no current-context': yaml({ 'current-context': undefined }),
      'an empty current-context': yaml({ 'current-context': '' }),
      'several contexts, of which an unused one runs a command': yaml(several),
      'a trailing slash': yaml({ cluster: { server: `${SERVER}/` } }),
      'no scheme': yaml({ cluster: { server: 'member.example:6443' } }),
      'a token that ends in a line break': yaml({ user: { token: `${TOKEN}\n` } }),
      'unset fields that a tool wrote out': yaml({ user: { token: TOKEN, exec: null, as: '', 'as-user-extra': {} } }),
      'anchors and merges': `shared: &shared {token: ${TOKEN}}\n${plain.replace(`token: ${TOKEN}`, '<<: *shared')}`,
    }),
  )('%s', (_, text) => {
    expect(parsed(text)).toEqual({ server: SERVER, authorization: `Bearer ${TOKEN}`, secrets: [TOKEN] });
  });

  test.each(KUBECONFIGS)('as kubectl reads it: %s', (_, content, login) => {
    const { server, insecure = false, secrets } = parsed(Buffer.from(content));
    expect({ server, insecure, token: secrets[0] }).toEqual(login);
  });

  test('a client certificate, a CA, a server name and a path', () => {
    const cluster = {
      server: `${SERVER}/k8s/clusters/c-1/`,
      'tls-server-name': 'kubernetes',
      'certificate-authority-data': base64(pki.ca).replace(/.{76}/g, '$&\n'),
    };
    expect(parsed(yaml({ cluster, user: certificate }))).toEqual({
      server: `${SERVER}/k8s/clusters/c-1`,
      servername: 'kubernetes',
      ca: pki.ca,
      ...pki.admin,
      secrets: [base64(pki.admin.key), pki.admin.key],
    });
  });

  test('a password', () => {
    expect(parsed(yaml({ user: { username: 'me', password: 'pw' } })).authorization).toBe('Basic bWU6cHc=');
  });

  test('a token that looks like a number stays as written', () => {
    expect(parsed(plain.replace(TOKEN, '0012e3')).authorization).toBe('Bearer 0012e3');
  });

  test('TLS goes unchecked only when it says so', () => {
    const insecure = (value) => parsed(yaml({ cluster: { 'insecure-skip-tls-verify': value } })).insecure;
    expect([true, false, 'false', null].map(insecure)).toEqual([true, undefined, undefined, undefined]);
  });

  test.each(['http://127.0.0.1:8001', 'http://localhost:8001', 'http://[::1]:8001'])('plain %s', (server) => {
    expect(parsed(yaml({ cluster: { server } })).server).toBe(server);
  });

  test('any name and token are read back, in any layout', () => {
    const layouts = [JSON.stringify, stringify, (value) => `\ufeff${stringify(value).replaceAll('\n', '\r\n')}`];
    const names = fc.string({ minLength: 1, unit: 'grapheme' });
    const tokens = fc.stringMatching(/^[!-~]{1,200}$/);
    const property = fc.property(names, tokens, fc.constantFrom(...layouts), (name, token, layout) => {
      const contexts = [
        { name: `${name}2`, context: { cluster: 'none' } },
        { name, context: { cluster: 'c', user: 'u' } },
      ];
      const text = layout(config({ user: { token }, contexts, 'current-context': name }));
      expect(parsed(text).authorization).toBe(`Bearer ${token}`);
    });
    fc.assert(property, seeded);
  });
});

describe('G11: a kubeconfig runs no command and reads no file', () => {
  test.each([
    ['user', 'exec', { command: TOKEN }, 'clusterbus join --push'],
    ['user', 'exec', {}, 'would run a command'],
    ['user', 'auth-provider', { name: 'oidc' }, 'clusterbus join --push'],
    ['user', 'tokenFile', TOKEN, 'would read a file'],
    ['user', 'token-file', TOKEN, 'would read a file'],
    ['user', 'client-certificate', TOKEN, '--flatten'],
    ['user', 'client-key', TOKEN, '--flatten'],
    ['user', 'as', 'viewer', 'impersonation'],
    ['user', 'as-uid', '1', 'impersonation'],
    ['user', 'as-groups', ['viewers'], 'impersonation'],
    ['user', 'as-user-extra', { scope: ['view'] }, 'impersonation'],
    ['cluster', 'certificate-authority', TOKEN, '--flatten'],
    ['cluster', 'proxy-url', `http://me:${TOKEN}@proxy.example`, 'proxy'],
    ['cluster', 'server', 'http://member.example', 'must be https'],
    ['cluster', 'server', 'http://127.0.0.1.example', 'must be https'],
  ])('%s.%s is refused by name: %j', (sort, field, value, advice) => {
    const { message, reason } = refusal(yaml({ [sort]: { token: TOKEN, [field]: value } }));
    expect(message).toContain(`${sort}s[0].${sort}.${field} `);
    expect(message).toContain(advice);
    expect(reason).toBe('UnsafeKubeconfig');
  });

  test('a field that comes by a YAML merge is refused too', () => {
    const text = `shared: &shared {exec: {command: aws}}\n${plain.replace(`token: ${TOKEN}`, '<<: *shared')}`;
    expect(refusal(text).message).toContain('users[0].user.exec');
  });

  const doubling = (wrap) =>
    [
      'a0: &a0 {x: y}',
      ...Array.from({ length: 40 }, (_, i) => `a${i + 1}: &a${i + 1} ${wrap(`[*a${i}, *a${i}]`)}`),
    ].join('\n');

  test.each([
    ['aliases that multiply', doubling((pair) => pair), 'aliases'],
    ['merges that multiply', doubling((pair) => `{<<: ${pair}}`), 'aliases'],
    ['many aliases', `a: &a x\nb: [${'*a,'.repeat(101)}]`, 'over 100 YAML aliases'],
    ['deep nesting', '['.repeat(20_000), 'not YAML'],
    ['many entries', '- a\n'.repeat(50_000), 'too many entries'],
    ['a long text', `${plain}#${'x'.repeat(2 ** 20)}`, 'over 1 MiB'],
  ])('YAML with %s is refused', (_, text, why) => {
    expect(refusal(text).message).toContain(why);
  });
});

describe('G10: a wrong kubeconfig is refused with its cause, and never quoted', () => {
  const two = ['a', 'b'].map((name) => ({ name, context: { cluster: 'c' } }));

  test.each([
    ['is empty', ' \n'],
    ['base64 twice', base64(plain)],
    ['is missing; a quote opens at line 11)', plain.replace(TOKEN, `"${TOKEN}`)],
    ['has the same key twice', plain + plain],
    ['has a second YAML document', `${plain}---\n${plain}`],
    ['current-context must choose', yaml({ 'current-context': undefined, contexts: two })],
    ['current-context must be the name of an entry', yaml({ 'current-context': TOKEN })],
    ['contexts has no entry', yaml({ 'current-context': undefined, contexts: null })],
    ['contexts[0].context.user must be the name of an entry', yaml({ users: [] })],
    ['users[0].name is spelt almost the same', plain.replace('user: u', 'user: U')],
    ['names two entries of clusters', yaml({ clusters: [...config().clusters, ...config().clusters] })],
    ['server must be a URL', yaml({ cluster: { server: '' } })],
    ['server must be a URL', yaml({ cluster: { server: 'ftp://member.example' } })],
    ['server must have no user', yaml({ cluster: { server: `https://me:${TOKEN}@member.example` } })],
    ['server must have no user', yaml({ cluster: { server: `${SERVER}/?token=${TOKEN}` } })],
    ['token must be one word', yaml({ user: { token: `${TOKEN}\r\nImpersonate-User: admin` } })],
    ['token was left out by kubectl', yaml({ user: { token: 'REDACTED' } })],
    ['token contradicts', yaml({ user: { token: TOKEN, password: TOKEN } })],
    ['data was left out by kubectl', yaml({ cluster: { 'certificate-authority-data': 'DATA+OMITTED' } })],
    ['data must be a certificate', yaml({ cluster: { 'certificate-authority-data': base64(TOKEN) } })],
    ['client-key-data is missing', yaml({ user: { ...certificate, 'client-key-data': undefined } })],
    ['is not the key of', yaml({ user: { ...certificate, 'client-key-data': base64(pki.server.key) } })],
    ['must be true or false', yaml({ cluster: { 'insecure-skip-tls-verify': 'maybe' } })],
    [
      'contradicts certificate-authority-data',
      yaml({ cluster: { 'insecure-skip-tls-verify': true, 'certificate-authority-data': base64(pki.ca) } }),
    ],
  ])('%s', (why, text) => {
    expect(refusal(text).message).toContain(why);
  });

  const acceptedOrRefused = (text) => {
    let server;
    try {
      ({ server } = parseTenantKubeconfig(text));
    } catch {
      server = refusal(text).message;
    }
    expect(server).not.toContain('hunter2');
  };

  test('whatever typo is in its text', () => {
    const typos = fc.string({ unit: fc.constantFrom(...'\n\t :-"\'[]{}&*!|>%@#\\'), maxLength: 3 });
    const property = fc.property(fc.nat(plain.length), fc.nat(8), typos, (at, cut, typo) =>
      acceptedOrRefused(plain.slice(0, at) + typo + plain.slice(at + cut)),
    );
    fc.assert(property, { ...seeded, numRuns: 1000 });
  });

  test('whatever value is in a field', () => {
    const fields = fc.constantFrom(
      ...['clusters', 'users', 'contexts', 'current-context', 'user'].map((field) => (value) => ({ [field]: value })),
      ...['server', 'tls-server-name', 'certificate-authority-data'].map((field) => (value) => ({
        cluster: { [field]: value },
      })),
      ...['token', 'password', 'as-groups', 'client-key-data'].map((field) => (value) => ({
        user: { [field]: value },
      })),
    );
    fc.assert(
      fc.property(fields, fc.jsonValue(), (place, value) => acceptedOrRefused(JSON.stringify(config(place(value))))),
      seeded,
    );
  });
});
