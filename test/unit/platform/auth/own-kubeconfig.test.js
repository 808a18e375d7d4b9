import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import fc from 'fast-check';
import { ownEndpoint } from '../../../../dist/src/platform/auth/own-kubeconfig.js';
import { KUBECONFIG, KUBECONFIGS, OWN_KUBECONFIGS } from '../../../fixtures/saved-files.js';

const dir = mkdtempSync(join(tmpdir(), 'kubeconfigs-'));
afterAll(() => rmSync(dir, { recursive: true }));

function save(name, content) {
  mkdirSync(dirname(join(dir, name)), { recursive: true });
  writeFileSync(join(dir, name), content);
  return join(dir, name);
}
const open = (content, choice) => ownEndpoint({ kubeconfig: save('config', content), ...choice });
const edited = (from, to) => KUBECONFIG.replace(from, to);

test.each([...KUBECONFIGS, ...OWN_KUBECONFIGS])('it is read as kubectl reads it: %s', (_, content, login) => {
  const { server, insecure, headers } = open(content);
  expect({ server, insecure, token: headers().authorization.replace('Bearer ', '') }).toEqual(login);
});

test('of several files the first wins, and each path starts at the file that has it', () => {
  save('a/token', 'first\r\n');
  save('b/token', 'second');
  save('b/pki/ca.crt', 'the CA');
  const files = [
    save('empty', ''),
    save('a/config', 'current-context: ""\nusers: [{name: admin, user: {tokenFile: token}}]'),
    join(dir, 'missing'),
    '',
    save('b/config', edited('users:', '    certificate-authority: ./pki/ca.crt\nusers:')),
    save('c/config', edited('prod.example', 'other.example').replaceAll('main', 'other')),
  ];
  const { server, ca, headers } = ownEndpoint({ kubeconfig: files.join(delimiter) });
  expect([server, ca, headers().authorization]).toEqual(['https://prod.example:6443', 'the CA', 'Bearer first']);
});

test('names and tokens that look like numbers or booleans stay as written', () => {
  const text = edited('hunter2', '0012e3').replaceAll('main', '010').replaceAll('admin', 'no');
  expect(open(text, { context: '010' }).headers()).toEqual({ authorization: 'Bearer 0012e3' });
});

test('a password is sent', () => {
  const { headers } = open(edited('token: hunter2', '{username: me, password: pw}'));
  expect(headers()).toEqual({ authorization: 'Basic bWU6cHc=' });
});

test('an empty namespace is the default one', () => {
  expect(open(`${KUBECONFIG}    namespace: ""`).namespace).toBe('default');
});

test('a server with no scheme is HTTPS if it has TLS settings, and otherwise gets no credentials', () => {
  const secure = open(edited(/https:.*/, '10.0.0.1:6443\n    insecure-skip-tls-verify: true'));
  expect([secure.server, secure.headers()]).toEqual(['https://10.0.0.1:6443', { authorization: 'Bearer hunter2' }]);
  const plain = open(edited(/https:.*/, 'localhost:8001'));
  expect([plain.server, plain.headers]).toEqual(['http://localhost:8001', undefined]);
});

test.each([edited('user: admin', 'user: ""'), edited('    user: admin\n', ''), edited('token: hunter2', '{}')])(
  'it is anonymous if it says so: %#',
  (text) => expect(open(text)).not.toHaveProperty('headers'),
);

test.each([
  [edited('user: admin', 'user: admni'), 'has no user "admni", which the context "main" names (did you mean "admin"?)'],
  [edited('user: admin', 'user: someone'), 'has no user "someone", which the context "main" names (it has admin)'],
  [
    edited('cluster: prod', 'cluster: Prod'),
    'has no cluster "Prod", which the context "main" names (did you mean "prod"?)',
  ],
  [edited('context: main', 'context: mian'), 'has no context "mian": choose one with --context (did you mean "main"?)'],
  [edited('user: admin', 'usr: admin'), 'config:13: context "main" has no field "usr" (did you mean "user"?)'],
  [edited('    user: admin', '  user: admin'), 'context "main" has user beside "context:": indent it'],
  [edited('token:', 'Token:'), 'config:9: user "admin" has no field "Token" (did you mean "token"?)'],
  [edited('    token:', '  token:'), 'user "admin" has token beside "user:": indent it'],
  [edited('    server:', '  server:'), 'cluster "prod" has server beside "cluster:": indent it'],
  [edited(/server:.*/, '{}'), 'config:7: cluster "prod": server is missing'],
  [edited('https:', 'ftp:'), 'cluster "prod": server must be a URL'],
  [edited('users:', '    insecure-skip-tls-verify: maybe\nusers:'), 'insecure-skip-tls-verify must be true or false'],
  [edited('users:', 'users:\n- {name: admin, user: {token: other}}'), 'user "admin" is in the file twice'],
  [edited('contexts:', '    as-groups: [viewers]\ncontexts:'), 'impersonation'],
  [edited('token: hunter2', 'token: [hunter2]'), 'config:11: user "admin": token must be text'],
  ['hunter2', 'config:1 is not a kubeconfig: it must be a map'],
  ['', 'has no current-context: choose one with --context (it has none)'],
])('a mistake is named: %#', (text, message) => {
  expect(() => open(text)).toThrow(message);
});

test('a missing context names the flag that chose it', () => {
  expect(() => open(KUBECONFIG, { context: 'edge', contextFlag: '--member-context' })).toThrow(
    'choose one with --member-context (it has main)',
  );
});

test('G10: whatever typo it has, it is read, or refused without its token', () => {
  const typos = fc.string({ unit: fc.constantFrom(...'\n\t :-"\'[]{}&*!|>%@#\\'), maxLength: 3 });
  const property = fc.property(fc.nat(KUBECONFIG.length), fc.nat(8), typos, (at, cut, typo) => {
    try {
      return open(KUBECONFIG.slice(0, at) + typo + KUBECONFIG.slice(at + cut)).server !== '';
    } catch (error) {
      return error.name === 'UsageError' && !error.message.includes('hunter2');
    }
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});
