import { dnsLabel } from '../api/fields.js';
import { openHub } from '../inspect/open-hub.js';
import { credsOf } from '../install/credentials/accounts.js';
import { installCredentials, readSigningKey } from '../install/credentials/install.js';
import { ADMIN_USER, type BusUser, subscriberUser } from '../install/credentials/rights.js';
import { secretOf } from '../install/manifests/pod.js';
import { COURIER, DISPATCHER, WATCHER, type Workload } from '../install/manifests/workloads.js';
import { toMillis } from '../platform/async/time.js';
import { messageOf, UsageError } from '../platform/errors.js';
import { chosenFunctions } from './chosen-functions.js';
import { say } from './print/output.js';

interface Flags {
  context?: string;
  expires?: string;
  functions?: string;
}

/** The given functions. With none given, the roles and the chosen built-in functions. */
async function workloadsOf(sources: string[], flags: Flags): Promise<Workload[]> {
  return [
    ...(sources.length === 0 ? [WATCHER, COURIER, DISPATCHER] : []),
    ...(await chosenFunctions(sources, flags.functions)),
  ];
}

export async function install(sources: string[], flags: Flags): Promise<void> {
  const workloads = await workloadsOf(sources, flags);
  await installCredentials(openHub(flags).hub, workloads, {
    whole: sources.length === 0,
    report: ({ kind, metadata }, result) => process.stdout.write(`${kind.toLowerCase()}/${metadata.name} ${result}\n`),
  });
}

async function printCreds(user: BusUser, flags: Flags): Promise<void> {
  let expires: number | undefined;
  try {
    expires = flags.expires === undefined ? undefined : new Date(Date.now() + toMillis(flags.expires)).getTime();
  } catch (error) {
    throw new UsageError(`--expires: ${messageOf(error)}`);
  }
  if (Number.isNaN(expires)) throw new UsageError('--expires is too far away: leave it out');
  process.stdout.write(await credsOf(await readSigningKey(openHub(flags).hub), user, expires));
  if (expires !== undefined) say(`They last until ${new Date(expires).toISOString()}.`);
}

export function subscriber(name: string, flags: Flags): Promise<void> {
  if (!dnsLabel.safeParse(name).success)
    throw new UsageError("a subscriber's name is at most 63 lower-case letters, digits and inner hyphens");
  return printCreds(subscriberUser(name), flags);
}

export const admin = (flags: Flags): Promise<void> => printCreds(ADMIN_USER, flags);

export async function permissions(sources: string[], flags: Flags): Promise<void> {
  const users = (await workloadsOf(sources, flags)).map((each) => ({
    user: each.name,
    secret: secretOf(each),
    permissions: each.user.rights,
  }));
  const reader = { user: 'clusterbus-subscriber', permissions: subscriberUser('').rights };
  process.stdout.write(`${JSON.stringify(sources.length === 0 ? [...users, reader] : users, null, 2)}\n`);
}
