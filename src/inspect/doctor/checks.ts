import { MemberCluster } from '../../api/member-cluster.js';
import { FunctionRegistration } from '../../api/registration.js';
import { ownEndpoint } from '../../platform/auth/own-kubeconfig.js';
import { messageOf } from '../../platform/errors.js';
import { hasCode } from '../../platform/kube/api-error.js';
import { readClusterUid } from '../../platform/kube/identity.js';
import { Kube } from '../../platform/kube/kube.js';
import type { KubeObject } from '../../platform/kube/object.js';
import { Bus } from '../../platform/nats/bus.js';
import type { Settings } from '../../platform/process/settings.js';
import type { Kind } from '../../sdk/kind.js';
import { listBundles } from '../bundles/read.js';
import { readBlindSpots, totalBlindness } from '../status/blind-spots.js';
import { checkBundles } from './bundles.js';
import { checkBus } from './bus.js';
import { failedBy, type Finding, skipped } from './finding.js';
import { checkFleet } from './fleet.js';
import { checkFunctions } from './functions.js';
import { checkCrds, checkHub } from './hub.js';
import { checkLeftOut } from './left-out.js';
import { checkPermissions } from './permissions.js';
import { checkRoles } from './roles.js';

const HUB_TIMEOUT = 10_000;
const HUB_FIX = 'check KUBECONFIG and --context, and that "kubectl version" reaches the hub with them';
const BUS_FIX = "check NATS_URL, and give credentials that may read the streams, such as the bus's administrator's";

/**
 * Runs all of doctor's checks, and returns their findings by the name of the check. It changes nothing. Each check runs
 * if the hub or bus that it needs is there, so that one fault hides no other.
 */
export async function runChecks(settings: Settings): Promise<Record<string, Finding[]>> {
  const [hub, bus] = await Promise.all([
    tryToConnect(HUB_FIX, async () => {
      const kube = new Kube(ownEndpoint(settings), { silence: HUB_TIMEOUT });
      return { kube, findings: await checkHub(kube) };
    }),
    tryToConnect(BUS_FIX, () => Bus.connect(settings, 'doctor')),
  ]);
  const needHub = (): Kube => required(hub, 'the hub').kube;
  const needBus = (): Bus => required(bus, 'the bus');
  const list = async <T extends KubeObject>(kind: Kind<T>): Promise<T[]> => needHub().list<T>(kind);
  const registrations = list(FunctionRegistration);
  const members = list(MemberCluster);
  const [hubId, hasMembers, registered] = await Promise.all([
    hub.value && readClusterUid(hub.value.kube, AbortSignal.timeout(HUB_TIMEOUT)).catch(() => undefined),
    members.then(
      ({ length }) => length > 0,
      () => false,
    ),
    registrations.catch(() => []),
  ]);
  const served = registered.some(({ spec }) => spec.url !== undefined);

  // These two run first and alone. They import the built-in functions, which blocks the process long enough for
  // requests to the bus to time out.
  const permissions = await runCheck(HUB_FIX, () => checkPermissions(needHub(), registered));
  const leftOut = hub.value ? await runCheck(HUB_FIX, () => checkLeftOut(needHub(), registered)) : [];
  const noBus = totalBlindness('The bus cannot be read, so nothing shows that the roles work.');
  const blindSpots = Promise.resolve(bus.value && readBlindSpots(bus.value, registered)).then(
    (found) => found?.blindSpots ?? noBus,
    () => noBus,
  );
  const checks = {
    hub: runCheck(HUB_FIX, () => (hub.value ? hub.value.findings : [hub.finding])),
    crds: runCheck(HUB_FIX, () => checkCrds(needHub())),
    permissions,
    bus: runCheck(BUS_FIX, () => (bus.value ? checkBus(bus.value, hubId) : [bus.finding])),
    roles: runCheck(BUS_FIX, () => checkRoles(needBus(), { courier: hasMembers, dispatcher: served })),
    functions: runCheck(BUS_FIX, async () => [...leftOut, ...(await checkFunctions(needBus(), await registrations))]),
    fleet: runCheck(HUB_FIX, async () => checkFleet(needHub(), await members, await registrations, await blindSpots)),
    bundles: runCheck(HUB_FIX, async () => {
      const [bundles, spots] = [await listBundles(needHub()), await blindSpots];
      const unserved = (await members).map(({ metadata }) => spots.courier(metadata)).find(Boolean);
      return checkBundles(bundles, await registrations, bus.value, spots.watcher ?? unserved);
    }),
  };
  const results: Record<string, Finding[]> = {};
  for (const [name, findings] of Object.entries(checks)) results[name] = await findings;
  await blindSpots;
  hub.value?.kube.close();
  await bus.value?.close();
  return results;
}

/** A connection, or the finding that says why there is none. */
type Connection<T> = { value: T } | { value?: never; finding: Finding };

class NotConnected extends Error {}

const tryToConnect = <T>(fix: string, connect: () => Promise<T>): Promise<Connection<T>> =>
  connect().then(
    (value) => ({ value }),
    (error: unknown) => ({
      finding: failedBy(error, hasCode(error, 401) ? 'renew the credentials in the kubeconfig' : fix),
    }),
  );

function required<T>({ value }: Connection<T>, what: string): T {
  if (value === undefined) throw new NotConnected(what);
  return value;
}

/** Turns a check's error into a finding. */
async function runCheck(fix: string, check: () => Finding[] | Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await check();
  } catch (error) {
    if (error instanceof NotConnected) return [skipped(`it needs ${error.message}`, `repair ${error.message} first`)];
    if (hasCode(error, 404)) return [skipped('it needs the CRDs', 'install them first')];
    if (hasCode(error, 403)) return [skipped(messageOf(error), "ask again with an administrator's kubeconfig")];
    return [failedBy(error, fix)];
  }
}
