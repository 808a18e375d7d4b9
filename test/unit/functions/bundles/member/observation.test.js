import { observe } from '../../../../../dist/functions/bundles/member/observation.js';
import { judge } from '../../../../../dist/src/delivery/health/judge.js';

const observing = ({ failures = [], problems = [], pending = 0 }) => {
  const health = { progressing: problems.length, failed: 0, problems };
  return observe('app', { groups: new Map([['app', { pending, failed: failures.length, failures, health }]]) });
};
const refused = (code, message) => ({ kind: 'ConfigMap', name: 'config', code, reason: '', message });
const NO_WEBHOOK = refused(500, 'Internal error occurred: failed calling webhook "config.example.com"');
const NO_IMAGE = { kind: 'Deployment', name: 'webhook', message: 'the pod webhook-1 cannot pull the image typo' };

test("an image that cannot be pulled is named before the refusals of its add-on's webhook", () => {
  const { message, routine } = observing({ failures: [NO_WEBHOOK], problems: [NO_IMAGE] });
  expect(message).toMatch(/^Deployment webhook: .*cannot pull the image.*failed calling webhook/);
  expect(routine).toBe(false);
});

test('neither another refusal nor an unconfirmed object hides a cause', () => {
  expect(observing({ failures: [refused(403, 'denied')], problems: [NO_IMAGE] }).message).toMatch(/denied.*typo/);
  expect(observing({ pending: 1, problems: [NO_IMAGE] }).message).toMatch(/not confirmed.*typo/);
});

test('a webhook that is not up yet is routine, and a denial is not', () => {
  expect([NO_WEBHOOK, refused(403, 'denied')].map((each) => observing({ failures: [each] }).routine)).toEqual([
    true,
    false,
  ]);
});

test.each([
  ['apps/v1', 'Deployment', {}],
  ['apps/v1', 'Deployment', { observedGeneration: 1 }],
  ['apps/v1', 'Deployment', { observedGeneration: 1, replicas: 1, updatedReplicas: 1 }],
  ['apps/v1', 'Deployment', { observedGeneration: 1, replicas: 2, updatedReplicas: 1, availableReplicas: 2 }],
  ['batch/v1', 'Job', {}],
  ['v1', 'Pod', {}],
  ['v1', 'PersistentVolumeClaim', {}],
  ['apiextensions.k8s.io/v1', 'CustomResourceDefinition', {}],
  ['apiregistration.k8s.io/v1', 'APIService', { conditions: [{ type: 'Available', reason: 'MissingEndpoints' }] }],
])("the member's verdict on a starting %s %s with the status %j is routine", (apiVersion, kind, status) => {
  const { message } = judge({ apiVersion, kind, metadata: { name: 'new', generation: 1 }, status });
  expect(observing({ problems: [{ kind, name: 'new', message }] })).toMatchObject({
    phase: 'Progressing',
    routine: true,
  });
});
