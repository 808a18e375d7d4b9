import { credsAuthenticator } from 'nats';
import { TaskQueue } from '../../../../dist/src/delivery/wire/task-queue.js';
import {
  accountJwt,
  accountOf,
  credentialsOf,
  revokedJwt,
} from '../../../../dist/src/install/credentials/agent-credentials.js';
import { readSigner } from '../../../../dist/src/install/credentials/signer.js';
import { useStack } from '../../../support/stack.js';
import { conditionOf, createStreams, MEMBERS, namespace, publishTask } from '../../../support/tasks.js';
import { until } from '../../../support/until.js';

const LEASE = 3000;
const stack = useStack({ env: { CLUSTERBUS_LEASE: `${LEASE}ms` } });
const SIGNER = '/api/v1/namespaces/clusterbus-system/secrets/clusterbus-bus-signer';
const dial = (creds) => stack.connect({ authenticator: credsAuthenticator(Buffer.from(creds)), reconnect: false });
let signer, courier;

/** Declares a member with credentials, which makes the courier check the bus's accounts. */
async function grant(name) {
  const kind = { apiVersion: 'clusterbus.io/v1alpha1', kind: 'MemberCluster' };
  const { metadata } = await stack.hub.post(MEMBERS, { ...kind, metadata: { name }, spec: { agent: {} } });
  await stack.hub.patch(`${MEMBERS}/${name}/status`, { status: { credentialsID: 'one' } });
  return credentialsOf(signer, { namespace: 'default', name, uid: metadata.uid, id: 'one' });
}

beforeAll(async () => {
  await createStreams(stack);
  signer = await readSigner({ get: () => stack.hub.get(SIGNER) });
  courier = stack.role(['courier']);
});

test('a revoked account that is put back on the bus is revoked again, by the same courier', async () => {
  const system = await dial(signer.systemCreds);
  const store = (jwt) => system.request('$SYS.REQ.CLAIMS.UPDATE', jwt, { timeout: 30_000 });
  const gone = { namespace: 'default', name: 'gone', uid: 'gone', id: 'one' };
  await store(await revokedJwt(signer, accountOf(signer, gone)));
  const first = await grant('first');
  await until(() => dial(first));
  await store(await accountJwt(signer, gone));
  await grant('second');
  await until(() => /default\/gone.*revoked an agent's credentials/.test(courier.logs));
  await expect(dial(await credentialsOf(signer, gone))).rejects.toThrow(/authorization/i);
});

test('G4: an agent that stops just as it has asked for a task gets that task, to hand it back', async () => {
  const creds = await grant('stopping');
  const { metadata } = await stack.hub.get(`${MEMBERS}/stopping`);
  await TaskQueue.create({ jsm: await stack.nats.jetstreamManager() }, metadata, 60_000);
  const bus = { nats: await until(() => dial(creds)), inboxPrefix: '_CLUSTERBUS.inbox.default.stopping' };
  const queue = new TaskQueue(bus, metadata.uid);
  await publishTask(stack, 'stopping', [namespace('a')]);
  // A task that went to nobody would be withheld for the minute.
  for (let stops = 0; stops < 5; stops++) {
    (await queue.next(1000, AbortSignal.abort()))?.handBack();
    (await until(() => queue.next(1000, new AbortController().signal), { timeout: 10_000 })).handBack();
  }
});

test("the next courier gives no agent the lease while the last courier's may still run", async () => {
  const health = { reason: 'Answering', message: '' };
  const getsLease = async (agent) => {
    const beat = JSON.stringify({ v: 1, type: 'beat', agent, turn: 'want', health });
    const reply = await nats.request('_CLUSTERBUS.member.default.turns.agent', beat, { timeout: 500 });
    return reply.json().answer === 'yes';
  };
  await grant('turns');
  const nats = await stack.connect({ inboxPrefix: '_CLUSTERBUS.inbox.default.turns' });
  await until(
    async () => (await getsLease('cut off')) && (await conditionOf(stack, 'turns', 'Ready')).status === 'True',
  );
  const next = stack.role(['courier']);
  await until(() => next.logs.includes('this courier is active'));
  let given;
  await until(() => {
    given = performance.now();
    return getsLease('cut off');
  });
  await courier.stop();
  courier = next;
  await until(() => getsLease('other'));
  expect(performance.now() - given).toBeGreaterThan(LEASE);
});

test('a courier says so when it cannot revoke, since the signing key is gone', async () => {
  await stack.hub.delete(SIGNER);
  await stack.hub.delete(`${MEMBERS}/first`);
  await until(() => expect(courier.logs).toMatch(/cannot be revoked: put back the Secret/));
});
