// Manages tenants' users, roles and keys in etcd. gRPC is slow to load, so import this file only with `import()`.
import { type Call, type Login, withEtcd } from './etcd-calls.js';
import { isUserOf, type Tenancy } from './names.js';
import type { MemberVersion } from './streaming-lists.js';

const DENIED = 'permission denied';
const NO_USER = 'user name not found';
const NO_ROLE = 'role name not found';
const READ_WRITE = 2;

interface Range {
  key: Buffer;
  end: Buffer;
}

/** The range of exactly those keys that begin with `prefix`, which must end in a slash. `0` is the byte after `/`. */
function rangeOf(prefix: string): Range {
  if (!prefix.endsWith('/')) throw new TypeError(`the prefix ${prefix} must end in a slash`);
  return { key: Buffer.from(prefix), end: Buffer.from(`${prefix.slice(0, -1)}0`) };
}

export const hasKeys = (login: Login, prefix: string): Promise<boolean> =>
  withEtcd(login, async (call) => (await call('KV/Range', { ...rangeOf(prefix), limit: 1 }))?.length !== 0);

/** Whether etcd lets this client read a key that belongs to no tenant. With authentication off, every client can. */
export const readsOutside = (login: Login): Promise<boolean> =>
  withEtcd(login, async (call) => (await call('KV/Range', { key: Buffer.from('/clusterbus') }, DENIED)) !== undefined);

/** Only a client with the role root may list roles. */
export const isRoot = (login: Login): Promise<boolean> =>
  withEtcd(login, async (call) => (await call('Auth/RoleList', {}, DENIED)) !== undefined);

/** Asks each member for its version, as an API server does. Those that do not answer are left out. */
export async function memberVersions(login: Login): Promise<MemberVersion[]> {
  const ask = (endpoint: string): Promise<MemberVersion> =>
    withEtcd({ ...login, endpoints: [endpoint] }, async (call) => {
      const answer = await call<string>('Maintenance/Status', {}, DENIED, NO_USER);
      return { endpoint, version: answer?.[0] };
    });
  const answers = await Promise.allSettled(login.endpoints.map(ask));
  login.signal.throwIfAborted();
  return answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []));
}

async function deleteUsers(call: Call, tenancy: Tenancy, except?: string): Promise<void> {
  for (const user of (await call<string>('Auth/UserList', {})) ?? []) {
    if (user !== except && isUserOf(tenancy, user)) await call('Auth/UserDelete', { user }, NO_USER);
  }
}

/**
 * Gives the tenant one user, without a password, who may read and write only the tenant's prefix. It writes only what
 * differs.
 */
export const admit = (admin: Login, tenancy: Tenancy, user: string): Promise<void> =>
  withEtcd(admin, async (call) => {
    await deleteUsers(call, tenancy, user);
    const { role } = tenancy;
    const range = rangeOf(tenancy.prefix);
    const granted = await call<Range & { access: number }>('Auth/RoleGet', { role }, NO_ROLE);
    if (!granted) await call('Auth/RoleAdd', { role });
    const own = granted?.find(({ key, end }) => range.key.equals(key) && range.end.equals(end));
    for (const { key, end } of granted?.filter((each) => each !== own) ?? []) {
      await call('Auth/RoleRevokePermission', { role, key, end });
    }
    if (own?.access !== READ_WRITE) {
      await call('Auth/RoleGrantPermission', { role, permission: { access: READ_WRITE, ...range } });
    }

    const roles = await call<string>('Auth/UserGet', { user }, NO_USER);
    if (!roles) await call('Auth/UserAdd', { user, options: { noPassword: true } });
    for (const other of roles?.filter((each) => each !== role) ?? []) {
      await call('Auth/UserRevokeRole', { user, role: other });
    }
    if (!roles?.includes(role)) await call('Auth/UserGrantRole', { user, role });
  });

/**
 * Deletes the tenant's users, role and keys. The keys go last, so that an API server that still runs cannot write new
 * ones.
 */
export const evict = (admin: Login, tenancy: Tenancy): Promise<void> =>
  withEtcd(admin, async (call) => {
    await deleteUsers(call, tenancy);
    await call('Auth/RoleDelete', { role: tenancy.role }, NO_ROLE);
    await call('KV/DeleteRange', rangeOf(tenancy.prefix));
  });
