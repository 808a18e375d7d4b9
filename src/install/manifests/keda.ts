import { WORK_STREAM } from '../../bus/streams.js';
import { laneName } from '../../bus/work-queue.js';
import { LANES } from '../../model/work.js';
import type { Manifest } from '../../platform/kube/object.js';
import { busIngress } from './bus.js';
import { BUS, BUS_NODES, BUS_PORTS, hostOf, metadataOf } from './names.js';
import type { FunctionWorkload } from './workloads.js';

const KEDA = 'keda.sh/v1alpha1';

/** Earlier versions find a NATS account only by its name, and the install gives its key. */
export const OLDEST_KEDA = '2.17';

/** Lets KEDA read the bus's monitoring port, and tells it the account, whose key differs in each install. */
export function scalerAccess(): Manifest[] {
  const keda = { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'keda' } } };
  return [
    busIngress(`${BUS}-keda`, [{ from: [keda], ports: [{ port: BUS_PORTS.monitor }] }]),
    {
      apiVersion: KEDA,
      kind: 'TriggerAuthentication',
      metadata: metadataOf(BUS),
      spec: { secretTargetRef: [{ parameter: 'account', name: BUS, key: 'account' }] },
    },
  ];
}

/** One replica always runs: new code gets no work, and so no backlog, until a replica has registered it. */
export function scaledObject({ name, definitions }: FunctionWorkload): Manifest {
  const triggers = definitions
    .flatMap((each) => LANES.map((lane) => laneName(each.name, lane)))
    .map((consumer) => ({
      type: 'nats-jetstream',
      authenticationRef: { name: BUS },
      metadata: {
        // KEDA puts a node's name before this, to ask the consumer's leader.
        natsServerMonitoringEndpoint: `${hostOf(BUS_NODES)}:${BUS_PORTS.monitor}`,
        stream: WORK_STREAM,
        consumer,
        lagThreshold: '100',
      },
    }));
  return {
    apiVersion: KEDA,
    kind: 'ScaledObject',
    metadata: metadataOf(name),
    spec: { scaleTargetRef: { name }, minReplicaCount: 1, maxReplicaCount: 10, triggers },
  };
}
