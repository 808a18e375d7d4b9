import { type Context, ControlPlane, DataStore, defineFunction, PermanentError, requeue, Secret } from 'clusterbus';
import type { Login } from './etcd-calls.js';
import type { Ctx } from './names.js';
import { filesIn, type Pair, pairIn } from './secrets.js';
import { streamingLists } from './streaming-lists.js';
import { HOUR, timestamp } from './time.js';

const SYSTEM = { namespace: 'clusterbus-system' };
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

export const allows = ({ spec }: DataStore, { metadata }: ControlPlane): boolean =>
  spec.namespaces.some((each) => each === '*' || each === metadata.namespace);

/** Reads a control plane's DataStore, and throws if the control plane may not use it, or not yet. */
export async function dataStoreOf(plane: ControlPlane, ctx: Ctx): Promise<DataStore> {
  const name = plane.spec.dataStore;
  const store = await ctx.get(DataStore, name);
  const refuse = (reason: string, message: string) => new PermanentError(message, { reason });
  if (!store) throw refuse('NoDataStore', `there is no DataStore ${name}: create it`);
  if (!allows(store, plane)) {
    const { namespace = '' } = plane.metadata;
    throw refuse('NotAllowed', `the DataStore ${name} is not for ${namespace}: add that to its spec.namespaces`);
  }
  if (plane.status?.dataStorePrefix) return store;
  // A new tenant waits for Ready, because by then the DataStore has its finalizer and holds its Secret.
  if (store.metadata.deletionTimestamp) throw refuse('DataStoreNotReady', `the DataStore ${name} is being deleted`);
  const ready = store.status?.conditions?.find(({ type }) => type === 'Ready');
  if (ready?.status === 'True' && ready.observedGeneration === store.metadata.generation) return store;
  throw refuse('DataStoreNotReady', `the DataStore ${name} is not Ready: its own conditions say why`);
}

/**
 * Reads the etcd administrator's login, and the CA that signs tenants' certificates. Only `admin.ca` may be passed on
 * to a tenant.
 */
export async function accessTo(
  { spec: { secretName, endpoints } }: DataStore,
  ctx: Pick<Context, 'get' | 'signal'>,
): Promise<{ admin: Login; signer: Pair }> {
  const { isAuthority, isPair } = await import('./x509.js');
  const secret = await ctx.get(Secret, secretName, SYSTEM);
  const wrong = (problem: string): PermanentError =>
    new PermanentError(`the Secret ${SYSTEM.namespace}/${secretName} ${problem}`, { reason: 'BadDataStoreSecret' });
  if (!secret) throw wrong('is missing: create it with tls.crt, tls.key, ca.crt and ca.key');
  const files = filesIn(secret);
  const client = pairIn(files, 'tls');
  const { cert: bundle, key } = pairIn(files, 'ca');
  if (!isPair(client)) throw wrong("needs an administrator's certificate and its key as tls.crt and tls.key");
  // Nothing but certificates is passed on, whatever else the file holds.
  const trusted = (bundle.match(CERTIFICATE) ?? []).map((cert) => `${cert}\n`);
  const signer = trusted.map((cert) => ({ cert, key })).find(isAuthority);
  if (!signer) throw wrong('needs a CA in ca.crt, and its RSA or ECDSA key as ca.key');
  return { admin: { ...client, endpoints, ca: trusted.join(''), signal: ctx.signal }, signer };
}

/** Throws if etcd lets this login read keys outside its own prefix. */
export async function requireIsolation(login: Login): Promise<void> {
  const { readsOutside } = await import('./etcd.js');
  if (!(await readsOutside(login))) return;
  throw new Error(`etcd would let each tenant read the others' keys: run "etcdctl auth enable"`);
}

/**
 * A companion function. It reports whether a DataStore can take tenants, and keeps the DataStore and its Secret until
 * the last tenant has gone.
 */
export const dataStore = defineFunction({
  name: 'data-store',
  on: DataStore,
  watches: [Secret],
  permissions: [
    { apiGroups: [''], resources: ['secrets'], verbs: ['patch'] },
    { apiGroups: ['clusterbus.io'], resources: ['controlplanes'], verbs: ['list'] },
  ],
  every: '5m',
  condition: 'Ready',
  async reconcile(store, ctx) {
    const [{ isRoot, memberVersions }, { certify }] = await Promise.all([import('./etcd.js'), import('./x509.js')]);
    await ctx.hold(Secret, store.spec.secretName, SYSTEM);
    const { admin, signer } = await accessTo(store, ctx);
    if (!(await isRoot(admin))) throw new Error('the common name of tls.crt must be an etcd user with the role root');
    const nobody = await certify({ name: 'clusterbus:nobody', expires: timestamp(Date.now() + HOUR) }, signer);
    await requireIsolation({ ...admin, ...nobody });
    // Tenants work without streaming lists, so this does not affect Ready.
    ctx.status({ conditions: [streamingLists(await memberVersions({ ...admin, ...nobody }))] });
  },
  async finalize(store, ctx) {
    const users = (await ctx.list(ControlPlane)).filter(
      (plane) =>
        plane.spec.dataStore === store.metadata.name && (plane.status?.dataStorePrefix ?? allows(store, plane)),
    );
    if (users.length === 0) return undefined;
    const names = users.slice(0, 5).map(({ metadata }) => `${metadata.namespace ?? ''}/${metadata.name}`);
    const message = `it goes after its ${users.length} ControlPlanes, such as ${names.join(', ')}`;
    ctx.status({ conditions: [{ type: 'Ready', status: 'False', reason: 'InUse', message }] });
    return requeue('5s', message);
  },
});
