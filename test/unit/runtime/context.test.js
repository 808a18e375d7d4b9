import { Deployment, Job, Pod, Secret, Service } from 'clusterbus';
import { childLabels, createdLabels } from '../../../dist/src/model/owner-labels.js';
import { ApiError } from '../../../dist/src/platform/kube/api-error.js';
import { Children } from '../../../dist/src/runtime/context/children.js';
import { createChild } from '../../../dist/src/runtime/context/created-children.js';
import { Reader } from '../../../dist/src/runtime/context/reader.js';
import { DependencyTracker } from '../../../dist/src/runtime/run/dependency-tracker.js';

const objectOf = ({ apiVersion, kind }, name, metadata) => ({
  apiVersion,
  kind,
  metadata: { namespace: 'ns', name, uid: `uid-${name}`, resourceVersion: '1', ...metadata },
});
const OWNER = objectOf(Deployment, 'owner');

/** The parts of a run, on a hub that has only the given calls. */
function runOn(calls) {
  const warnings = [];
  const scope = {
    definition: { name: 'fn', on: Deployment, owns: [Job], watches: [Secret, { kind: Service, map: () => [] }] },
    object: OWNER,
    call: { checkLease() {} },
    log: { warn: (message) => warnings.push(message) },
    hub: {
      discovery: { require: async ({ apiVersion }) => ({ apiVersion, namespaced: true, hasStatus: true }) },
      ...calls,
    },
  };
  const tracker = new DependencyTracker([], []);
  const reader = new Reader(scope, { collect() {} }, { tracker });
  const children = new Children(scope, reader, tracker, 'key');
  const create = (manifest) => createChild(scope, children, tracker, manifest);
  return { scope, tracker, reader, warnings, create, apply: (manifest) => children.apply(manifest) };
}

// A function that deletes one Pod and requeues for a minute must not delete the next one at once.
test.each([
  ['an owned kind', Job, true],
  ['a watched kind', Secret, true],
  ['a kind with a map', Service, false],
  ['a kind that is not declared', Pod, false],
])('a change to the list of %s', async (_, kind, follows) => {
  const { scope, reader, tracker } = runOn({ list: async () => [objectOf(kind, 'a')] });
  const [listed] = await reader.list(kind);
  tracker.followUp.deleted(listed);
  expect(tracker.followUp.request({ cause: 'changed' }, scope.log) !== undefined).toBe(follows);
});

test.each(['apply', 'create'])('a status in ctx.%s warns, unless it is empty', async (verb) => {
  const run = runOn({ [verb]: async (body) => ({ ...body, metadata: { ...body.metadata, uid: 'made' } }) });
  await run[verb]({ ...objectOf(Job, 'a'), status: {} });
  expect(run.warnings).toEqual([]);
  await run[verb]({ ...objectOf(Job, 'b'), status: { active: 1 } });
  expect(run.warnings).toEqual([expect.stringContaining(`ignores "status" in a ctx.${verb} of Job.batch`)]);
});

describe('ctx.create of a child that exists', () => {
  const other = { apiVersion: 'v1', kind: 'ConfigMap', name: 'other', uid: 'uid-other' };
  const ours = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'owner', uid: 'uid-owner', controller: true };

  async function patchesTo(ownerReferences) {
    const labels = { ...childLabels('fn', OWNER.metadata, objectOf(Job, 'a')), ...createdLabels(OWNER.metadata) };
    const child = objectOf(Job, 'a', { labels, ownerReferences });
    const patches = [];
    await runOn({
      create: () => Promise.reject(new ApiError(409, 'AlreadyExists', 'it exists')),
      get: async () => child,
      async patch(_, patch) {
        patches.push(patch);
        return child;
      },
    }).create(objectOf(Job, 'a'));
    return patches;
  }

  test('writes nothing if it is owned', async () => {
    expect(await patchesTo([other, ours])).toEqual([]);
  });

  test('owns it again if it was orphaned, and keeps its other owners', async () => {
    expect(await patchesTo([other])).toMatchObject([
      { metadata: { resourceVersion: '1', ownerReferences: [other, ours] } },
    ]);
  });
});
