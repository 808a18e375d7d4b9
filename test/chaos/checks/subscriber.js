import { isDeepStrictEqual } from 'node:util';
import { storedEvents } from '../../support/subscriber.js';
import { keyOf } from '../hub.js';

const isChild = ({ metadata }) => metadata.labels?.['chaos.test/child'];

/** For each kind: the objects that the stream must have events for, and whether those events hold the whole object. */
const published = (hub) => ({
  MemberCluster: [hub.memberclusters, true],
  Namespace: [hub.namespaces, true],
  Gadget: [hub.gadgets, true],
  Propagation: [hub.propagations, false],
  FleetBundle: [hub.fleetbundles, true],
  BundleContent: [hub.bundlecontents, false],
  BundleRevision: [hub.bundlerevisions, false],
  BundleRollout: [hub.bundlerollouts, false],
  Secret: [hub.secrets, false],
  ConfigMap: [hub.configmaps.filter(isChild), false],
});

function factsOf({ metadata, spec, status }, whole) {
  const { uid, generation, labels, annotations, finalizers, ownerReferences, deletionTimestamp } = metadata;
  return {
    uid,
    generation,
    labels,
    finalizers,
    ownerReferences,
    deletionTimestamp,
    ...(whole && { annotations, spec, status }),
  };
}

async function verifyView({ stack }, hub, complain) {
  const stored = await storedEvents(stack.nats);
  const view = new Map();
  for (const { event } of stored) {
    if (event.type === 'io.clusterbus.deleted') view.delete(`${event.kind} ${event.subject}`);
    else view.set(`${event.kind} ${event.subject}`, event.data);
  }
  // Other ConfigMaps are watched only while there is a member to send them to.
  for (const [key, object] of view) if (object.kind === 'ConfigMap' && !isChild(object)) view.delete(key);
  const count = view.size;
  for (const [kind, [objects, whole]] of Object.entries(published(hub))) {
    for (const object of objects) {
      const key = `${kind} ${keyOf(object)}`;
      const [seen, real] = [view.has(key) && factsOf(view.get(key), whole), factsOf(object, whole)];
      const differing = Object.keys(real).filter((fact) => !isDeepStrictEqual(seen[fact], real[fact]));
      if (!view.delete(key)) complain(`${key} is on the hub, and not in the view`);
      else if (differing.length > 0) complain(`${key} differs in ${differing.join(', ')}`);
    }
  }
  for (const key of view.keys()) complain(`${key} is in the view, and not on the hub`);
  return `${count} objects, rebuilt from ${stored.length} events`;
}

function verifyIds({ traffic }, hub, complain) {
  const meanings = new Map();
  // A stream's deliveries come under the same subjects, some without their bodies.
  for (const { subject, data } of traffic.filter(
    (each) => each.subject.startsWith('clusterbus.events.') && each.data.length > 0,
  )) {
    const { id, data: object } = JSON.parse(data);
    const meaning = `${subject} ${object.metadata.uid} at ${object.metadata.resourceVersion}`;
    if ((meanings.get(id) ?? meaning) !== meaning) complain(`${id} stands for ${meanings.get(id)} and for ${meaning}`);
    meanings.set(id, meaning);
  }
  if (meanings.size === 0) complain('no event was seen');
  return `${meanings.size} events`;
}

export const checks = [
  { name: "a subscriber's view agrees with the hub", verify: verifyView },
  { name: 'no two events share an id', history: true, verify: verifyIds },
];
