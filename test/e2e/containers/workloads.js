import { until } from '../../support/until.js';

export const patiently = (check) => until(check, { timeout: 240_000, interval: 1000 });

/** A namespace's pods, less those that are being deleted. */
export async function podsOf(api, namespace, selector = '') {
  const { items } = await api.get(`/api/v1/namespaces/${namespace}/pods?labelSelector=${selector}`);
  return items.filter(({ metadata }) => !metadata.deletionTimestamp);
}

/** Waits until every Deployment and StatefulSet of a namespace has all of its pods ready, and none of an older template. */
export function rolledOut(api, namespace) {
  return patiently(async () => {
    const lists = ['deployments', 'statefulsets'].map((of) => api.get(`/apis/apps/v1/namespaces/${namespace}/${of}`));
    const workloads = (await Promise.all(lists)).flatMap(({ items }) => items);
    const done = ({ metadata, spec, status }) =>
      status.observedGeneration === metadata.generation &&
      [status.replicas, status.updatedReplicas, status.readyReplicas].every((count = 0) => count === spec.replicas);
    expect(workloads).not.toEqual([]);
    expect(workloads.filter((each) => !done(each)).map(({ metadata }) => metadata.name)).toEqual([]);
  });
}

/** The names of the pods in which a container has ended and been started again. */
export const restarted = (pods) =>
  pods
    .filter(({ status }) => status.containerStatuses?.some(({ restartCount }) => restartCount > 0))
    .map(({ metadata }) => metadata.name);

/** The `Ready` condition of the object at a path. */
export const conditionAt = async (api, path) =>
  (await api.get(path)).status?.conditions?.find(({ type }) => type === 'Ready');
