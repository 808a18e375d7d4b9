import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inboxOf } from '../../dist/src/install/credentials/rights.js';

/**
 * Runs `clusterbus credentials install ARGS`, and gives the credentials that it wrote for a user of the bus, such as
 * `fn-welcome`: their text, and a role's variables. `workload` is the workload's name, where that differs.
 */
export async function busLoginOf(stack, args, user, workload = user) {
  expect(await stack.cli(['credentials', 'install', ...args])).toMatchObject({ code: 0 });
  const { data } = await stack.hub.get(`/api/v1/namespaces/clusterbus-system/secrets/clusterbus-${workload}-bus`);
  const [NATS_CREDS, creds] = [join(stack.dir, `${user}.creds`), atob(data['nats.creds'])];
  await writeFile(NATS_CREDS, creds);
  return { creds, env: { NATS_CREDS, CLUSTERBUS_BUS_INBOX: inboxOf(user) } };
}
