import { ensureFinalizers } from '../../../../dist/functions/fan-out/finalizer.js';
import { FINALIZER } from '../../../../dist/functions/fan-out/scope.js';

const listed = () => ({ metadata: { name: 'p', uid: 'p', generation: 1 }, spec: { onRemoval: 'Delete' } });

/** A hub that stores one Propagation, and records the requests. */
function hubWith(stored) {
  const requests = [];
  return {
    requests,
    async get() {
      requests.push('get');
      return stored;
    },
    async patch(_, { metadata }) {
      requests.push('patch');
      Object.assign(stored.metadata, metadata);
    },
  };
}

test('members that run one after another on one list cost the hub one read and one write', async () => {
  const [stored, shared] = [listed(), [listed()]];
  const hub = hubWith(stored);
  for (let member = 0; member < 3; member++) expect(await ensureFinalizers(hub, shared)).toBe(true);
  expect([hub.requests, stored.metadata.finalizers]).toEqual([['get', 'patch'], [FINALIZER]]);
});

test('an attempt that has failed is made again', async () => {
  const shared = [listed()];
  await expect(ensureFinalizers({ get: () => Promise.reject(new Error('down')) }, shared)).rejects.toThrow('down');
  expect(await ensureFinalizers(hubWith(undefined), shared)).toBe(false);
  expect(await ensureFinalizers(hubWith(listed()), shared)).toBe(true);
});
