import { holderOfLease } from '../../bus/standby.js';
import type { Bus } from '../../platform/nats/bus.js';
import { VERSION } from '../../platform/process/version.js';
import { rolesBy } from '../status/roles.js';
import { failed, type Finding, ok, warning } from './finding.js';

/** Checks which roles have their leases. `needs` says whether there is work for a courier, and for a dispatcher. */
export async function checkRoles(bus: Bus, needs: { courier: boolean; dispatcher: boolean }): Promise<Finding[]> {
  const roles = await rolesBy((subject) => holderOfLease(bus, subject));
  const watcher = roles.watcher ? [roles.watcher] : [];
  const dispatcher = roles.dispatcher ? [roles.dispatcher] : [];
  const [count, courier] = [roles.couriers.count, [...roles.couriers.holders.values()]];
  const start = (command: string): string => `start "${command}"; if one runs, its log says what it waits for`;
  const findings: Finding[] = [];

  if (watcher.length > 0) findings.push(ok('a watcher is active'));
  else findings.push(failed('no watcher is active, so no function runs', start('clusterbus watcher')));

  if (courier.length === count) findings.push(ok('couriers serve the whole fleet'));
  else if (courier.length > 0) {
    const message = `couriers serve ${courier.length} of the fleet's ${count} shards`;
    findings.push(
      warning(message, "this passes while a courier starts or stops; if it stays, read the couriers' logs"),
    );
  } else if (needs.courier)
    findings.push(failed('no courier is active, so no member gets its tasks', start('clusterbus courier')));
  else findings.push(ok('no courier is active, and there is no member that needs one'));

  if (dispatcher.length > 0) findings.push(ok('a dispatcher is active'));
  else if (needs.dispatcher)
    findings.push(failed('no dispatcher is active, so no served function is called', start('clusterbus dispatcher')));

  for (const [role, found] of Object.entries({ watcher, courier, dispatcher })) {
    if (found.some(({ blind }) => blind))
      findings.push(
        failed(`a ${role} cannot reach the hub`, 'check its credentials and its network; its log has the error'),
      );
    const other = found.find(({ version }) => version !== VERSION);
    if (!other) continue;
    const message = `a ${role} is clusterbus ${other.version}, and this command ${VERSION}`;
    findings.push(warning(message, 'bring all roles and this command to one version'));
  }
  const ttls = new Set([...watcher, ...courier, ...dispatcher].map(({ ttl }) => `${ttl / 1000}s`));
  if (ttls.size > 1)
    findings.push(warning(`the roles have leases of ${[...ttls].join(' and ')}`, 'give all the same CLUSTERBUS_LEASE'));
  return findings;
}
