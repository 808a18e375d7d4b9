// These members have no nodes, so the tests do what a kubelet and Kubernetes' controllers would.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { until } from '../../../../support/until.js';

/** Reports the pod of a Deployment's present generation as available. */
export async function makeAvailable(api, path) {
  const { metadata } = await until(() => api.get(path));
  const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  await api.patch(`${path}/status`, { status: { observedGeneration: metadata.generation, ...counts } });
}

/**
 * Completes a Job, and deletes it at once, as a `ttlSecondsAfterFinished` of 0 does. An executor that has yet to begin
 * its watch of Jobs learns the result only from the Event.
 */
export async function completeAndExpire(api, path) {
  const now = new Date().toISOString();
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
  const status = { startTime: now, completionTime: now, succeeded: 1, conditions };
  const { namespace, name, uid } = (await api.patch(`${path}/status`, { status })).metadata;
  await api.post(`/api/v1/namespaces/${namespace}/events`, {
    metadata: { generateName: `${name}-` },
    involvedObject: { apiVersion: 'batch/v1', kind: 'Job', namespace, name, uid },
    reason: 'Completed',
  });
  await api.delete(path, { propagationPolicy: 'Foreground' });
  await until(async () => !(await api.get(path)));
}

/** Answers on loopback as the pod behind an APIService does. `identity` is any certificate and key. */
export async function serveApi(identity, groupVersion) {
  const body = JSON.stringify({ apiVersion: 'v1', kind: 'APIResourceList', groupVersion, resources: [] });
  const server = createServer(identity, ({ url }, response) => {
    if (url.startsWith(`/apis/${groupVersion}`))
      response.writeHead(200, { 'content-type': 'application/json' }).end(body);
    else response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  globalThis.afterSuite.push(() => server.close().closeAllConnections());
  return server.address().port;
}
