import { createHash } from 'node:crypto';
import { ApiError } from 'clusterbus';
import fc from 'fast-check';
import { maintainToken } from '../../../../dist/functions/provision/token/maintain.js';
import { checkTokens } from '../../../../dist/src/inspect/doctor/tokens.js';
import { tokenProblem } from '../../../../dist/src/model/member-token.js';

const DAY = 86_400_000;
const BOUND = 'clusterbus-courier-0123abcd';
const REJOIN = '"clusterbus join fleet/edge --push --member-context CONTEXT"';

function tokenOf({ age = 0, lifetime = 30 * DAY, secret = { name: BOUND, uid: 'u' } } = {}) {
  const iat = Math.floor((Date.now() - age) / 1000);
  const sub = 'system:serviceaccount:clusterbus-system:clusterbus-courier';
  const claims = { sub, iat, exp: iat + lifetime / 1000, 'kubernetes.io': { secret } };
  return `eyJhbGc.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.c2ln`;
}

const kubeconfigOf = (token) => `# café\r\nusers:\r\n  - user: { token: "${token}" }\r\n`;

function secretOf(token, { recorded = token, replaces = [], metadata, ...fields } = {}) {
  const record = { v: 1, sha256: createHash('sha256').update(recorded).digest('hex'), replaces };
  const annotations = { 'clusterbus.io/token': JSON.stringify(record), ...metadata?.annotations };
  return {
    metadata: { name: 'edge-kubeconfig', resourceVersion: '7', ...metadata, annotations },
    data: { value: Buffer.from(kubeconfigOf(token)).toString('base64') },
    ...fields,
  };
}

/** One run. `member` answers each request, and `hub` may refuse the patch. */
async function run(secret, { status, member, hub = () => undefined } = {}) {
  const next = tokenOf();
  const did = { requests: [], waits: [], next };
  const cluster = { metadata: { namespace: 'fleet', name: 'edge' }, spec: { imported: {} }, status };
  const request = async (method, path) => {
    did.requests.push(`${method} ${path.split('/').at(-1)}`);
    return member ? member(method) : { status: { token: next } };
  };
  await maintainToken(cluster, secret, {
    signal: new AbortController().signal,
    log: { info: () => undefined },
    connect: () => ({ server: 'https://edge', request }),
    async patch(target, patch) {
      hub();
      did.patch = patch;
      return (did.secret = { ...target, metadata: { ...target.metadata, ...patch.metadata }, data: patch.data });
    },
    status: (fields) => (did.status = fields),
    runAgainIn: (wait) => did.waits.push(wait),
  });
  return { ...did, condition: did.status?.conditions[0], cluster: { ...cluster, status: did.status } };
}

const refusing = (code) => () => {
  throw new ApiError(code, 'Refused', 'the body of the answer');
};

test('a token of any lifetime is renewed after a quarter of it, and a run is asked for by then', async () => {
  const minutes = fc.integer({ min: 10, max: 1_000_000 });
  const shares = fc.integer({ min: 0, max: 99 }).filter((share) => Math.abs(share - 25) > 10);
  const property = fc.asyncProperty(minutes, shares, async (count, share) => {
    const lifetime = count * 60_000;
    const age = (lifetime * share) / 100;
    const { patch, waits, condition } = await run(secretOf(tokenOf({ age, lifetime })));
    expect([patch !== undefined, condition.status]).toEqual([share > 25, 'True']);
    expect(waits[0]).toBeLessThanOrEqual(patch ? 7.5 * DAY : lifetime / 4 - age);
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test('a renewal checks the new token, changes nothing else, and is not repeated', async () => {
  const { patch, next, requests, secret, status } = await run(secretOf(tokenOf({ age: 8 * DAY })));
  expect(requests).toEqual(['POST token', 'GET api']);
  expect(Buffer.from(patch.data.value, 'base64').toString()).toBe(kubeconfigOf(next));
  expect(patch.metadata.resourceVersion).toBe('7');
  expect(await run(secret, { status })).toMatchObject({ requests: [], status });
});

test.each([-20 * DAY, 20 * DAY])('a member whose clock is %d ms off causes one renewal, and no loop', async (age) => {
  const member = () => ({ status: { token: tokenOf({ age: age + 5000 }) } });
  const { secret, status } = await run(secretOf(tokenOf({ age })), { member });
  expect(await run(secret, { status, member })).toMatchObject({ requests: [], condition: { status: 'True' } });
});

test.each([
  [{ immutable: true }, 'it is immutable'],
  [{ recorded: 'another token' }, 'lacks the annotation'],
  [{ metadata: { annotations: { 'clusterbus.io/token': '{' } } }, 'lacks the annotation'],
  [{ metadata: { ownerReferences: [{ kind: 'SealedSecret', name: 'a' }] } }, 'SealedSecret a owns it'],
  [{ metadata: { labels: { 'app.kubernetes.io/managed-by': 'ours' } } }, 'ours manages it'],
  [{ metadata: { labels: { 'kustomize.toolkit.fluxcd.io/name': 'a' } } }, 'Flux manages it'],
  [{ metadata: { annotations: { 'argocd.argoproj.io/tracking-id': 'a' } } }, 'Argo CD manages it'],
  [{ metadata: { managedFields: [{ manager: 'HashiCorp' }] } }, 'Terraform manages it'],
])('a Secret with %j is never written, and that shows from the first day', async (fields, why) => {
  for (const age of [0, 8 * DAY]) {
    const { patch, requests, condition } = await run(secretOf(tokenOf({ age }), fields));
    expect([patch, requests, condition.reason]).toEqual([undefined, [], 'SecretManagedElsewhere']);
    expect(condition.message).toContain(why);
  }
});

test("a user's own token is none of clusterbus's business, even for the same account", async () => {
  for (const token of ['opaque', tokenOf({ age: 8 * DAY, secret: null })]) {
    const { requests, status } = await run(secretOf(token, { recorded: tokenOf() }));
    expect([requests, status]).toEqual([[], undefined]);
  }
});

test('a tool that puts the old token back is reported, and not fought', async () => {
  const old = secretOf(tokenOf({ age: 8 * DAY }));
  const again = await run(old, { status: (await run(old)).status });
  expect([again.patch, again.condition.message]).toEqual([undefined, expect.stringContaining('earlier token back')]);
  const token = { ...again.status.token, lastRenewalTime: new Date(Date.now() - DAY).toISOString() };
  expect((await run(old, { status: { token } })).patch).toBeDefined();
});

test.each([
  [8, { member: refusing(403) }, 'Forbidden', REJOIN],
  [8, { member: refusing(401) }, 'Revoked', REJOIN],
  [31, { member: refusing(401) }, 'Expired', REJOIN],
  [8, { member: refusing(500) }, 'Unreachable', 'HTTP 500'],
  [8, { member: () => ({ status: { token: 'a\nb' } }) }, 'Unreachable', 'no usable token'],
  [
    1,
    { member: refusing(401), status: { conditions: [{ type: 'Ready', reason: 'Unauthorized' }] } },
    'Revoked',
    REJOIN,
  ],
])('on day %d, a failure keeps the token, and shows its expiry and the fix (%#)', async (days, world, reason, fix) => {
  const { patch, condition, waits } = await run(secretOf(tokenOf({ age: days * DAY })), world);
  expect([patch, condition.status, condition.reason, waits.length]).toEqual([undefined, 'False', reason, 1]);
  expect(condition.message).toMatch(/^The token expire[sd] at 2\d{3}-/);
  expect(condition.message).toContain(fix);
  expect(condition.message).not.toContain('the body');
});

test("a user's change during a renewal wins, and the hub's refusal shows", async () => {
  const secret = secretOf(tokenOf({ age: 8 * DAY }));
  expect(await run(secret, { hub: refusing(409) })).toMatchObject({ condition: { status: 'True' }, waits: [1000] });
  expect((await run(secret, { hub: refusing(403) })).condition.reason).toBe('SecretRefused');
});

test('earlier tokens are revoked after the handover, once, and a failure to do so shows', async () => {
  const secret = secretOf(tokenOf(), { replaces: ['clusterbus-courier'] });
  const first = await run(secret);
  expect([first.requests, Math.min(...first.waits) <= 5000]).toEqual([[], true]);
  const status = { token: { ...first.status.token, revocationTime: '2020-01-01T00:00:00Z' } };
  const failed = await run(secret, { status, member: refusing(403) });
  expect(failed.condition.reason).toBe('RevocationFailed');
  const done = await run(secret, { status: failed.status, member: refusing(404) });
  expect([done.requests, done.condition.status]).toEqual([['DELETE clusterbus-courier'], 'True']);
  expect((await run(secret, { status: done.status })).requests).toEqual([]);
});

test('with no run at all, a renewal shows as overdue, and then the token as expired', async () => {
  const { cluster } = await run(secretOf(tokenOf()));
  const onDay = (day) => tokenProblem(cluster, Date.now() + day * DAY);
  expect([7, 8, 31].map((day) => onDay(day)?.reason)).toEqual([undefined, 'RenewalOverdue', 'Expired']);
  expect(onDay(31).message).toContain(REJOIN);
});

test('doctor gives one finding for each reason, with the member whose token ends first', async () => {
  const refused = async (days, code) =>
    (await run(secretOf(tokenOf({ age: days * DAY })), { member: refusing(code) })).cluster;
  const members = [await refused(8, 403), await refused(9, 403), await refused(31, 401)];
  members[1].metadata.name = 'soonest';
  expect(checkTokens(members)).toMatchObject([
    { message: expect.stringMatching(/1 member, .* expired at/), fix: expect.stringContaining(REJOIN) },
    { message: expect.stringMatching(/2 members, such as fleet\/soonest/), fix: expect.stringContaining(REJOIN) },
  ]);
});
