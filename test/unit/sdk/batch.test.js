import { ConfigMap, defineFunction, MemberCluster } from 'clusterbus';

const reconcile = () => undefined;

test.each([
  [{ on: ConfigMap }, /on.*must be MemberCluster with batch/],
  [{ owns: [ConfigMap] }, /owns.*cannot be used with batch/],
  [{ finalize: reconcile }, /finalize.*cannot be used with batch/],
  [{ finalizeIf: () => true }, /finalizeIf.*cannot be used with batch/],
  [{ steps: [{ name: 'One', reconcile }] }, /steps.*cannot be used with batch/],
  [{ watches: [{ kind: ConfigMap, map: () => [] }] }, /watches.*can have no map with batch/],
])('what a batch cannot do is refused by name: %#', (fields, message) => {
  expect(() => defineFunction({ name: 'wrong', on: MemberCluster, batch: true, reconcile, ...fields })).toThrow(
    message,
  );
});
