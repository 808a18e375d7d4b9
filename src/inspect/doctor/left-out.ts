import { MemberCluster } from '../../api/member-cluster.js';
import type { FunctionRegistration } from '../../api/registration.js';
import { functionWorkloads } from '../../install/manifests/workloads.js';
import { groupOf } from '../../platform/kube/kind-name.js';
import type { Kube } from '../../platform/kube/kube.js';
import { builtInsThat } from '../../runtime/loading/built-ins.js';
import { type Finding, warning } from './finding.js';

/**
 * Warns of each built-in function that is not registered although the hub has objects of its kind. Only clusterbus's
 * own kinds count: the objects of another project are not there for clusterbus's sake.
 */
export async function checkLeftOut(hub: Kube, registrations: FunctionRegistration[]): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { name, on } of (await functionWorkloads([])).flatMap(({ definitions }) => definitions.slice(0, 1))) {
    if (groupOf(on.apiVersion) !== groupOf(MemberCluster.apiVersion)) continue;
    if (registrations.some(({ metadata }) => metadata.name === name)) continue;
    // It is on MemberClusters, but only FleetBundles need it, and those have a check of their own.
    if (builtInsThat('deliversBundles').includes(name)) continue;
    // The other checks report a missing CRD, and a kubeconfig with too few rights.
    const objects = await hub.list(on, { metadataOnly: true }).catch(() => []);
    const fix = `add it to the install's functions, or start "clusterbus worker ${name}"`;
    if (objects.length > 0) findings.push(warning(`there are ${on.kind}s, and ${name} is not registered`, fix));
  }
  return findings;
}
