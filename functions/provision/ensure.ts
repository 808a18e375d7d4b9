import {
  type Driver,
  type DriverMember,
  type MemberCluster,
  type Outcome,
  PermanentError,
  requeue,
  Secret,
  skip,
} from 'clusterbus';
import { driverContext } from './driver-context.js';
import { chooseDriver, readSecrets, reportNoDriver, type Secrets } from './drivers.js';
import { kubeconfigRef } from './imported.js';
import { reapplyKubeconfig, storeKubeconfig } from './kubeconfig-secret.js';
import {
  dueOf,
  type Inputs,
  inputsOf,
  isEarlyRepeat,
  type LastCall,
  loadLastCall,
  saveLastCall,
  triggerFingerprint,
} from './memory.js';
import { conditionOf, report, type RunContext } from './report.js';
import { maintainToken } from './token/maintain.js';

const ALIVE_POLL_MS = 3000;

interface Job {
  cluster: MemberCluster;
  driver: Driver;
  member: DriverMember;
  secrets: Secrets;
  ctx: RunContext;
}

/** Provisions a member by calling its driver, unless the result of the last call is still valid. */
export async function ensure(cluster: MemberCluster, ctx: RunContext): Promise<Outcome | undefined> {
  const { name, driver, member } = await chooseDriver(cluster, ctx);
  const last = loadLastCall(cluster, ctx);
  const config = ctx.fingerprint(member.config);
  // The kubeconfig Secret is never pruned, because an orphaned member of the same name may have left it.
  ctx.keep(Secret, kubeconfigRef(member.name).name);

  const imported = cluster.spec.imported && kubeconfigRef(member.name, cluster.spec.imported).name;

  if (cluster.spec.paused) {
    // A long pause must not cost the hub its access.
    if (imported) await maintainToken(cluster, await ctx.get(Secret, imported), ctx);
    const upToDate = last?.phase === 'Ready' && last.config === config;
    if (last?.phase !== 'Ready') saveLastCall(ctx, null);
    report(ctx, upToDate ? 'True' : 'Unknown', 'Paused', 'no driver is called until spec.paused is false');
    return skip('paused');
  }
  if (name === 'agent') {
    ctx.status({ driver: name });
    report(ctx, 'True', 'Provisioned', 'the cluster exists already, and its agent dials in', 'Ready');
    return undefined;
  }
  if (!driver) {
    saveLastCall(ctx, null);
    return reportNoDriver(cluster, name, ctx);
  }

  ctx.status({ driver: name });
  // The Secret is named before the driver's check, so that the courier keeps trying a member that is down. The member's
  // return then causes a run.
  if (imported) ctx.status({ kubeconfigSecretName: imported });
  // The Secrets are held under Orphan too, because the policy can still change during the deletion.
  const secrets = await readSecrets(driver, member, ctx, driver.remove !== undefined);
  if (imported) await maintainToken(cluster, secrets.get(imported), ctx);
  const job = { cluster, driver, member, secrets, ctx };
  const given = inputsOf(member, secrets, ctx);

  // A driver with children is called in every run, because the runtime tracks only what the latest run read and
  // applied.
  const reused = !driver.owns && isEarlyRepeat(last, given) ? await reuseLastCall(job, last) : undefined;
  if (reused) return conclude(job, reused);

  // Before the driver acts, the hub must record that there may be a cluster to delete, or one that is half changed.
  if (driver.remove && (cluster.status?.driver === undefined || (last?.phase === 'Ready' && last.config !== config))) {
    await driverContext(cluster, driver, secrets, ctx).progress(`the ${name} driver is at work`);
  }
  return conclude(job, await callDriver(job, given));
}

/**
 * Reuses a call that had the same inputs, and reports its result again. Returns `undefined` if the driver must be
 * called after all.
 */
async function reuseLastCall(
  { cluster, driver, member, secrets, ctx }: Job,
  last: LastCall,
): Promise<LastCall | undefined> {
  if (last.phase === 'Ready') {
    if (driver.alive && !(await driver.alive(member))) return undefined;
    if (last.stored === undefined) return last;
    return (await reapplyKubeconfig(cluster, last.stored, ctx)) ? last : undefined;
  }
  const provisioned = conditionOf(cluster, 'Provisioned');
  const repeated = { ...last, surroundings: triggerFingerprint(cluster, secrets, ctx) };
  // If nothing else changed that could have caused this run, a user asked for a retry.
  if (!provisioned || last.surroundings === repeated.surroundings) return undefined;
  if (last.phase === 'Failed' && last.due === undefined) {
    saveLastCall(ctx, repeated);
    throw new PermanentError(provisioned.message, { reason: provisioned.reason });
  }
  report(ctx, 'False', provisioned.reason, provisioned.message);
  return repeated;
}

/** Calls the driver's `ensure`, and returns the record of that call. */
async function callDriver(job: Job, given: Inputs): Promise<LastCall> {
  const { cluster, driver, member, secrets, ctx } = job;
  const attempt = { ...given, surroundings: triggerFingerprint(cluster, secrets, ctx) };
  saveLastCall(ctx, null);
  const result = await driver.ensure(member, driverContext(cluster, driver, secrets, ctx)).catch((error: unknown) => {
    if (error instanceof PermanentError) saveLastCall(ctx, { ...attempt, phase: 'Failed' });
    throw error;
  });

  if ('outcome' in result) {
    const busy = cluster.status?.endpoint ? 'Updating' : 'Provisioning';
    const phase = result.failure ? 'Failed' : busy;
    report(ctx, 'False', result.failure ?? (result.outcome === 'requeue' ? phase : 'Waiting'), result.reason, phase);
    return { ...attempt, phase, due: dueOf(result) };
  }
  const { endpoint, version, kubeconfig, callAgainIn } = result;
  const stored = kubeconfig === undefined ? undefined : await storeKubeconfig(cluster, kubeconfig, ctx);
  return {
    ...given,
    phase: 'Ready',
    reported: { endpoint, version },
    stored,
    due: callAgainIn === undefined ? undefined : dueOf(requeue(callAgainIn, '')),
  };
}

/** Saves the record of a call, and turns it into the run's outcome. */
function conclude({ cluster, driver, ctx }: Job, last: LastCall): Outcome | undefined {
  saveLastCall(ctx, last);
  const wait = Math.max(0, (last.due ?? Infinity) - Date.now());
  if (last.phase === 'Ready') {
    if (last.reported) ctx.status({ endpoint: last.reported.endpoint, version: last.reported.version });
    report(ctx, 'True', 'Provisioned', `the ${driver.name} driver has done its work`, 'Ready');
    // If the cluster's process dies before the member is Ready, no condition changes, so only polling can notice.
    if (driver.alive && conditionOf(cluster, 'Ready')?.status !== 'True') {
      return requeue(Math.min(wait, ALIVE_POLL_MS), 'checking that the cluster runs, until it is Ready');
    }
    // Unlike a requeue, this completes the run, so the runtime releases a Secret that the driver has stopped naming.
    if (wait !== Infinity) ctx.runAgainIn(wait);
    return undefined;
  }
  if (wait !== Infinity) return requeue(wait, `the ${driver.name} driver asked to be called again`);
  return skip(`the ${driver.name} driver waits for a change`);
}
