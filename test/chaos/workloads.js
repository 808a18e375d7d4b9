// The members have no Deployment controller, so this stands in for one. It also records what their API servers saw.
import { once } from 'node:events';
import { get } from 'node:https';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../support/until.js';
import { pathOf } from './hub.js';

export const NAMESPACE = 'staged';

/** A Deployment whose image names one of the run's revisions. */
export function deploymentOf(name, revision) {
  const labels = { app: name };
  const containers = [{ name: 'app', image: `chaos.test/app:${revision}` }];
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { namespace: NAMESPACE, name },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  };
}

export const revisionOf = ({ spec }) => spec.template.spec.containers[0].image.split(':')[1];

const pods = (ready) => ({ replicas: 1, updatedReplicas: 1, readyReplicas: ready, availableReplicas: ready });
const STATUSES = {
  healthy: { ...pods(1), conditions: [] },
  hanging: { ...pods(0), conditions: [] },
  failing: { ...pods(0), conditions: [{ type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' }] },
};

export class Workloads {
  /**
   * Each generation of a Deployment on a member, oldest first: `{ member, name, revision, arrivedAt, healthyAt }`. An
   * arrival is noted after it happened, and health before, so a slow machine cannot make a rollout look too fast.
   */
  sightings = [];
  /** What went wrong here. The sightings may then be incomplete. */
  errors = [];
  #stopped = new AbortController();

  /** `outcomeOf(revision, member)` gives `{ outcome, delay }`: a key of STATUSES, and the milliseconds until then. */
  run(members, outcomeOf) {
    for (const member of members) this.#control(member, outcomeOf).catch((error) => this.errors.push(error));
  }

  stop() {
    this.#stopped.abort();
  }

  /** The revision that a member has now. */
  on(member, name) {
    return this.sightings.findLast((each) => each.member === member && each.name === name)?.revision;
  }

  async #control(member, outcomeOf) {
    const { signal } = this.#stopped;
    const generations = new Set();
    const lastWrites = new Map();
    for await (const deployment of watchDeployments(member.api, signal)) {
      const { name, uid, generation } = deployment.metadata;
      if (generations.has(`${uid} ${generation}`)) continue;
      generations.add(`${uid} ${generation}`);
      const sighting = { member: member.name, name, revision: revisionOf(deployment), arrivedAt: Date.now() };
      this.sightings.push(sighting);

      const { outcome, delay } = outcomeOf(sighting.revision, member.name);
      const writeStatus = async () => {
        if (this.on(member.name, name) !== sighting.revision) return;
        if (outcome === 'healthy') sighting.healthyAt = Date.now();
        const status = { ...STATUSES[outcome], observedGeneration: generation };
        await until(() => member.api.patch(`${pathOf('deployments', deployment.metadata)}/status`, { status }));
      };
      // During the delay, the Deployment still shows the health of its earlier revision.
      const written = Promise.all([lastWrites.get(name), sleep(delay, undefined, { signal })]).then(writeStatus);
      lastWrites.set(
        name,
        written.catch((error) => this.errors.push(error)),
      );
    }
  }
}

/** Yields every version of every Deployment in NAMESPACE, which must have none yet. */
async function* watchDeployments({ server, tls, request }, signal) {
  const path = pathOf('deployments', { namespace: NAMESPACE });
  for (let version = (await request('GET', path)).metadata.resourceVersion; ;) {
    const query = `watch=true&allowWatchBookmarks=true&resourceVersion=${version}`;
    const watch = get(`${server}${path}?${query}`, { ...tls, signal });
    const [response] = await once(
      watch.on('error', () => undefined),
      'response',
    );
    if (response.statusCode !== 200) throw new Error(`the watch of Deployments got ${response.statusCode}`);
    for await (const line of createInterface({ input: response })) {
      const { type, object } = JSON.parse(line);
      if (type === 'ERROR') throw new Error(`the watch of Deployments broke: ${object.message}`);
      version = object.metadata.resourceVersion;
      if (type !== 'BOOKMARK') yield object;
    }
  }
}
