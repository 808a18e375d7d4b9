// The members' records are written here and not by a sender, because no test can afford 5,000 members.
import { ensureStreams } from '../../../dist/src/bus/topology.js';
import { setOf } from '../../../dist/src/delivery/sender/object-set.js';
import { storeIndex } from '../../../dist/src/delivery/sender/set-index.js';
import { NO_BLIND_SPOTS } from '../../../dist/src/inspect/status/blind-spots.js';
import { followObject } from '../../../dist/src/inspect/whereabouts/follow-object.js';
import { recordSubject } from '../../../dist/src/model/record.js';
import { ownEndpoint } from '../../../dist/src/platform/auth/own-kubeconfig.js';
import { Kube } from '../../../dist/src/platform/kube/kube.js';
import { Bus } from '../../../dist/src/platform/nats/bus.js';
import { readSettings } from '../../../dist/src/platform/process/settings.js';
import { useStack } from '../../support/stack.js';

const stack = useStack({ propagation: false });
const OBJECT = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'shop', name: 'prices' } };
const RUN = { uid: '', seen: '', resourceVersion: '1', outcome: 'done', failures: 0 };

const clusters = Array.from({ length: 5000 }, (_, index) => ({
  metadata: { namespace: 'fleet', name: `m${index}`, uid: `u${index}` },
  spec: {},
  status: { conditions: [{ type: 'Ready', status: 'True' }] },
}));

function batchRecord(members, set) {
  const objects = members.map(({ metadata: { name, uid } }) => {
    const state = { v: 2, uid, set, read: 0, tasks: [], failures: [], failed: name === 'm7' ? [0, 1] : undefined };
    return [`fleet.${name}`, { ...RUN, deliveries: { [`fleet.${name}`]: state } }];
  });
  const dependencies = members.map(({ metadata }) => ({ kind: '@inventory', ...metadata, seen: '0/0' }));
  return { v: 1, version: '1', began: 1, trigger: '', ...RUN, dependencies, objects: Object.fromEntries(objects) };
}

test('following an object over 5,000 members takes a bounded number of requests', async () => {
  const hub = new Kube(ownEndpoint({ kubeconfig: stack.env.KUBECONFIG }));
  const bus = await Bus.connect(readSettings(stack.env), 'test');
  try {
    await ensureStreams(bus, { hub: 'test', adopt: false });
    const set = setOf([OBJECT], {});
    await storeIndex(bus, set);
    // The last 1,000 members are sent nothing.
    for (let index = 0; index < 32; index++) {
      const record = batchRecord(clusters.slice(index * 125, (index + 1) * 125), set.id);
      await bus.publish(
        recordSubject({ fn: 'f', routeKey: 'batch', nameTokens: `32.${index}` }),
        JSON.stringify(record),
      );
    }
    const registrations = [{ metadata: { name: 'f' }, spec: { sends: [OBJECT] } }];
    const before = bus.nats.stats().outMsgs;
    const found = await followObject({ hub, bus, registrations, clusters, blindSpots: NO_BLIND_SPOTS }, OBJECT);
    expect(found.counts).toEqual({ refused: 1, delivered: 3999, excluded: 1000 });
    expect(found.members[0]).toMatchObject({ name: 'm7', state: 'refused' });
    expect(bus.nats.stats().outMsgs - before).toBeLessThan(400);
  } finally {
    hub.close();
    await bus.close();
  }
});
