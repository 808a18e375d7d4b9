import { ConfigMap, defineFunction, NatsBroker, Secret } from 'clusterbus';
import { configure } from './config.js';
import { expose, Service } from './endpoints.js';
import { deleteVolumes, serve } from './servers.js';
import { StatefulSet } from './stateful-set.js';

/**
 * Runs an authenticated NATS cluster with JetStream for each NatsBroker. The three steps apply its configuration
 * (config.ts), its Services (endpoints.ts) and its StatefulSet (servers.ts).
 */
export default defineFunction({
  name: 'broker',
  on: NatsBroker,
  owns: [Secret, ConfigMap, Service, StatefulSet],
  every: '10m',
  condition: 'Ready',
  permissions: [
    { apiGroups: [''], resources: ['nodes'], verbs: ['list', 'watch'] },
    { apiGroups: [''], resources: ['persistentvolumeclaims'], verbs: ['get', 'list', 'delete'] },
    { apiGroups: [''], resources: ['pods'], verbs: ['list', 'delete'] },
    { apiGroups: [''], resources: ['events'], verbs: ['list'] },
  ],
  steps: [
    { name: 'Configured', reconcile: configure },
    { name: 'Exposed', reconcile: expose },
    { name: 'Serving', reconcile: serve, finalize: deleteVolumes },
  ],
});
