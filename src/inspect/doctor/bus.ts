import { surveyBus } from '../../bus/survey.js';
import type { Bus } from '../../platform/nats/bus.js';
import { some } from '../../platform/text/phrases.js';
import { checkLimits } from './bus-limits.js';
import { checkStorage } from './bus-storage.js';
import { failed, type Finding, ok, warning } from './finding.js';

/** Checks the bus's streams and limits. `hubId` is the UID of the hub's kube-system, if the hub could be asked. */
export async function checkBus(bus: Bus, hubId: string | undefined): Promise<Finding[]> {
  const survey = await surveyBus(bus);
  const { address, version, clustered, streams, missing } = survey;
  const findings = [ok(`nats-server ${version} at ${address}, with JetStream`)];
  const namesOf = (which: (stream: (typeof streams)[0]) => boolean): string =>
    some(streams.filter(which).map(({ name }) => name));
  const foreign = hubId && streams.find(({ hub = hubId }) => hub !== hubId);
  const tooNew = namesOf(({ readable }) => !readable);
  const unreplicated = namesOf(({ replicas }) => clustered && replicas === 1);
  if (missing.length > 0) {
    const message = streams.length === 0 ? 'it has none of the streams' : `streams are missing: ${some(missing)}`;
    findings.push(failed(message, 'start "clusterbus watcher", which creates them; if one runs, its log says why not'));
  }
  if (foreign) {
    findings.push(
      failed(
        `it belongs to another hub, whose kube-system namespace has the UID ${foreign.hub ?? ''}`,
        'check KUBECONFIG and NATS_URL. If this hub replaces that one, start the watcher once with --adopt-bus',
      ),
    );
  }
  if (tooNew) findings.push(failed(`a later clusterbus made ${tooNew}`, 'upgrade this command and the roles'));
  const leaderless = namesOf(({ hasLeader }) => !hasLeader);
  if (leaderless) findings.push(failed(`there is no leader for ${leaderless}`, "bring back most of the bus's nodes"));
  if (unreplicated) {
    findings.push(
      warning(`it is a cluster, yet has one copy of ${unreplicated}`, 'give the watcher CLUSTERBUS_BUS_REPLICAS=3'),
    );
  }
  return [...findings, ...checkStorage(survey), ...checkLimits(survey)];
}
