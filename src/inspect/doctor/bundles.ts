import type { FleetBundle } from '../../api/fleet-bundle.js';
import type { FunctionRegistration } from '../../api/registration.js';
import { bundleCondition, rolloutProgress } from '../../model/rollout-progress.js';
import type { Bus } from '../../platform/nats/bus.js';
import { counted } from '../../platform/text/phrases.js';
import { clip } from '../../platform/text/text.js';
import { bundleFunctions, whyBundlesStand } from '../bundles/functions.js';
import { availabilityOf } from '../status/functions.js';
import { failed, failedBy, type Finding, ok, orElse, warning } from './finding.js';

function checkBundle(bundle: FleetBundle): Finding[] {
  const { name } = bundle.metadata;
  const { state, reason, message, command, status } = rolloutProgress(bundle);
  const [text, explain] = [`${name}: ${clip(message, 400)}`, `clusterbus explain fleetbundle/${name}`];
  const findings: Finding[] = [];
  if (state === 'failed' && reason !== 'Deleting') findings.push(failed(text, explain));
  else if (state !== 'succeeded' || status?.failed) findings.push(warning(text, command ?? explain));
  if (bundleCondition(bundle, 'DeletionsHeld')?.status === 'True') {
    const where = counted(bundle.status?.held ?? 0, 'member');
    findings.push(warning(`${name}: deletions are held on ${where}`, `clusterbus release ${name}`));
  }
  return findings;
}

/**
 * Checks that functions run for the bundles, and that each bundle is rolled out and healthy. `doubt` says why their
 * statuses may be stale even so.
 */
export async function checkBundles(
  bundles: FleetBundle[],
  registrations: FunctionRegistration[],
  bus: Bus | undefined,
  doubt?: string,
): Promise<Finding[]> {
  if (bundles.length === 0) return [ok('there are no FleetBundles')];
  const availabilities =
    bus && (await Promise.all(bundleFunctions(registrations).map((each) => availabilityOf(bus, each))));
  const standstill = whyBundlesStand(registrations, availabilities);
  const findings = bundles.flatMap(checkBundle);
  if (standstill) findings.unshift(failedBy(standstill.replace(/\.$/, ''), 'the check "functions" has the fix'));
  else if (doubt)
    findings.push(warning(`their health is unknown. ${doubt}`, 'the checks "bus" and "roles" have the fix'));
  return orElse(findings, `${counted(bundles.length, 'FleetBundle')} rolled out and healthy`);
}
