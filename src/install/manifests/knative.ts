import { UsageError } from '../../platform/errors.js';
import type { Manifest } from '../../platform/kube/object.js';
import { timeoutOf } from '../../runtime/hosting/registration.js';
import { hostOf, metadataOf } from './names.js';
import { type PodOptions, podSpec } from './pod.js';
import type { FunctionWorkload } from './workloads.js';

/** The longest request timeout, in seconds, that Knative accepts unless its operator has raised the limit. */
export const LONGEST_CALL = 600;
const CONCURRENCY = 32;
/**
 * How long a revision's first pod may wait for its credentials, its image or the bus. After that, Knative scales the
 * revision to zero and never routes to it, so the function would never register. Knative's default is 10 minutes.
 */
const PROGRESS_DEADLINE = '24h';

/** The longest timeout among a workload's functions, in seconds. */
export const longestRun = ({ definitions }: FunctionWorkload): number =>
  Math.ceil(Math.max(...definitions.map(timeoutOf)) / 1000);

export function knativeService(fn: FunctionWorkload, options: PodOptions): Manifest {
  if (fn.sources.length > 1)
    throw new UsageError(`a Knative Service runs one file: install ${fn.sources.join(' and ')} without --knative`);
  const metadata = metadataOf(fn.name);
  const timeoutSeconds = Math.min(LONGEST_CALL, longestRun(fn) + 30);
  const args = ['serve', ...fn.sources, '--url', `http://${hostOf(fn.name)}`];
  return {
    apiVersion: 'serving.knative.dev/v1',
    kind: 'Service',
    metadata: { ...metadata, labels: { ...metadata.labels, 'networking.knative.dev/visibility': 'cluster-local' } },
    spec: {
      template: {
        metadata: {
          labels: metadata.labels,
          annotations: {
            'autoscaling.knative.dev/max-scale': '10',
            'serving.knative.dev/progress-deadline': PROGRESS_DEADLINE,
          },
        },
        spec: {
          containerConcurrency: CONCURRENCY,
          timeoutSeconds,
          // An answer begins only when its run has ended, and by default Knative waits 300 s for that.
          responseStartTimeoutSeconds: timeoutSeconds,
          // Without a period Knative probes as fast as it can, which shortens a cold start.
          ...podSpec(fn, options, { args, port: { containerPort: 8080 } }),
        },
      },
    },
  };
}
