import { randomBytes } from 'node:crypto';
import { type Context, type NatsBroker, PermanentError, Secret } from 'clusterbus';
import { baseNameOf, clientSecretOf, headlessServiceOf, labelsOf, PORTS, serverSecretOf } from './names.js';
import { LAME_DUCK_CONFIG } from './safeguards.js';

export const CONFIG_DIR = '/etc/nats';
export const DATA_DIR = '/data';

interface Passwords {
  client: string;
  system: string;
  route: string;
}

/** Applies the ConfigMap and both Secrets. It keeps the passwords that exist, and generates the missing ones. */
export async function configure(broker: NatsBroker, ctx: Context<NatsBroker>): Promise<void> {
  const clientName = clientSecretOf(broker);
  const serverName = serverSecretOf(broker);
  const [client, server] = await Promise.all([ctx.get(Secret, clientName), ctx.get(Secret, serverName)]);
  const passwords = {
    client: passwordIn(client?.data, 'password', clientName),
    system: passwordIn(server?.data, 'system-password', serverName),
    route: passwordIn(server?.data, 'route-password', serverName),
  };
  const apply = (kind: string, name: string, data: Record<string, string>): Promise<unknown> =>
    ctx.apply({ apiVersion: 'v1', kind, metadata: { name, labels: labelsOf(broker) }, data });

  await apply('Secret', clientName, encoded({ username: 'client', password: passwords.client }));
  const { system, route } = passwords;
  const auth = authConfig(broker, passwords);
  await apply('Secret', serverName, encoded({ 'system-password': system, 'route-password': route, 'auth.conf': auth }));
  // The pods' checksum leaves the lame duck settings out, since they are not worth a restart.
  await apply('ConfigMap', baseNameOf(broker), { 'nats.conf': serverConfig(broker) + LAME_DUCK_CONFIG });
  ctx.status({ secretName: clientName });
}

function passwordIn(data: Record<string, string> | undefined, key: string, secret: string): string {
  const password = Buffer.from(data?.[key] ?? '', 'base64').toString() || randomBytes(24).toString('hex');
  // nats-server treats a password that begins with $2 as a bcrypt hash.
  if (/^(?!\$2)[!-~]{16,256}$/.test(password)) return password;
  throw new PermanentError(
    `${key} in the Secret ${secret} must be 16 to 256 visible ASCII characters, and not begin with $2: correct it, or remove it to have one made`,
    { reason: 'BadPassword' },
  );
}

const encoded = (values: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString('base64')]));

/**
 * The text of nats.conf. A server that joins a cluster deletes the streams that it had while it ran alone, so a single
 * server and a cluster store their data in different folders.
 */
export function serverConfig({ spec }: NatsBroker): string {
  return `listen: "0.0.0.0:${PORTS.client}"
http: "0.0.0.0:${PORTS.monitor}"
jetstream {
  store_dir: "${DATA_DIR}/${spec.size > 1 ? 'cluster' : 'single'}"
}
include "auth.conf"
`;
}

/**
 * The text of auth.conf. It also lists the routes, because a server logs in to its peers only with the password in a
 * route's URL.
 */
function authConfig(broker: NatsBroker, { client, system, route }: Passwords): string {
  const accounts = `accounts {
  APP { jetstream: enabled, users: [{ user: "client", password: ${JSON.stringify(client)} }] }
  SYS { users: [{ user: "system", password: ${JSON.stringify(system)} }] }
}
system_account: SYS
`;
  const { spec, metadata } = broker;
  if (spec.size === 1) return accounts;
  const routes = Array.from({ length: spec.size }, (_, ordinal) => {
    const host = `${baseNameOf(broker)}-${ordinal}.${headlessServiceOf(broker)}.${metadata.namespace ?? ''}.svc`;
    return `    "nats://route:${encodeURIComponent(route)}@${host}:${PORTS.cluster}"`;
  });
  return `${accounts}cluster {
  name: "${baseNameOf(broker)}"
  listen: "0.0.0.0:${PORTS.cluster}"
  no_advertise: true
  authorization { user: "route", password: ${JSON.stringify(route)} }
  routes: [
${routes.join('\n')}
  ]
}
`;
}
