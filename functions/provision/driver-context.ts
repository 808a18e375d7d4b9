import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type { Driver, DriverContext, MemberCluster } from 'clusterbus';
import { childAccess } from './children.js';
import type { Secrets } from './drivers.js';
import { storeKubeconfig } from './kubeconfig-secret.js';
import { driverMemoryOf, saveDriverMemory } from './memory.js';
import { busyPhase, report, type RunContext } from './report.js';

/** A Secret is often made from a file, which PowerShell saves as UTF-16 with a byte order mark. */
const decode = (data: Record<string, string> = {}): Record<string, string> =>
  Object.fromEntries(Object.entries(data).map(([key, value]) => [key, legacyHookDecode(Buffer.from(value, 'base64'))]));

/** Builds the context that a driver's `ensure` and `remove` receive, on top of the function's own context. */
export function driverContext(
  cluster: MemberCluster,
  driver: Driver,
  secrets: Secrets,
  ctx: RunContext,
): DriverContext {
  return {
    secrets: new Map([...secrets].map(([name, secret]) => [name, secret && decode(secret.data)])),
    connect: (kubeconfig) => ctx.connect(kubeconfig),
    memory: driverMemoryOf(ctx),
    remember: (value) => saveDriverMemory(ctx, value),
    log: ctx.log,
    signal: ctx.signal,
    async progress(message) {
      report(ctx, 'False', busyPhase(cluster), message, busyPhase(cluster));
      await ctx.flush();
    },
    async storeKubeconfig(kubeconfig) {
      await storeKubeconfig(cluster, kubeconfig, ctx);
    },
    ...childAccess(cluster, driver, ctx),
  };
}
