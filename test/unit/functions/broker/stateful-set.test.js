import { serverConfig } from '../../../../dist/functions/broker/config.js';
import { amountOf } from '../../../../dist/functions/broker/safeguards.js';
import { statefulSetOf } from '../../../../dist/functions/broker/stateful-set.js';

const brokerOf = (spec) => ({ metadata: { name: 'a' }, spec: { size: 3, storage: { size: '1Gi' }, ...spec } });
const podOf = (spec, old, config = 'same') => statefulSetOf(brokerOf(spec), { config }, old).spec.template.spec;
const memoryOf = (pod) => pod.containers[0].env.find(({ name }) => name === 'GOMEMLIMIT')?.value;

test.each([
  ['1Gi', 2 ** 30],
  ['1.5Mi', 1.5 * 2 ** 20],
  ['2k', 2000],
  ['1G', 1e9],
  ['1E', 1e18],
  ['1e9', 1e9],
  ['500m', 0.5],
  [4096, 4096],
  ['lots', NaN],
  [undefined, NaN],
])('the quantity %s is %d', (quantity, amount) => {
  expect(amountOf(quantity)).toBe(amount);
});

test("a server is told its container's memory limit, less some headroom", () => {
  expect(memoryOf(podOf({ resources: { limits: { memory: '1G' } } }))).toBe('800000000');
  expect(memoryOf(podOf({ resources: { requests: { memory: '1G' } } }))).toBeUndefined();
});

test('only a server with peers stops as a lame duck, and its pod waits for that', () => {
  expect(podOf({})).toMatchObject({ terminationGracePeriodSeconds: 60, containers: [{ lifecycle: { preStop: {} } }] });
  expect(podOf({ size: 1 }).containers[0].lifecycle).toBeUndefined();
});

describe('a broker whose pods have no safeguards', () => {
  const resources = { limits: { memory: '1024Mi', cpu: '0.5' } };
  const old = statefulSetOf(brokerOf({ size: 1 }), { config: 'same' });
  old.spec.template.spec.containers[0].resources = { limits: { cpu: '500m', memory: '1Gi' } };

  test('is not restarted to get them', () => {
    const { containers, ...pod } = podOf({ resources }, old);
    expect([{ ...containers[0], resources: {} }]).toEqual([{ ...old.spec.template.spec.containers[0], resources: {} }]);
    expect({ ...pod, containers: [] }).toEqual({ ...old.spec.template.spec, containers: [] });
    // A change to this text restarts every broker.
    expect(serverConfig(brokerOf({}))).toBe(
      'listen: "0.0.0.0:4222"\nhttp: "0.0.0.0:8222"\njetstream {\n  store_dir: "/data/cluster"\n}\ninclude "auth.conf"\n',
    );
  });

  test.each([
    ['image', { resources, image: 'nats:3' }, 'same'],
    ['limit', { resources: { limits: { memory: '2Gi', cpu: '0.5' } } }, 'same'],
    ['password', { resources }, 'other'],
  ])('gets them with a new %s, and keeps them', (_, spec, config) => {
    const guarded = statefulSetOf(brokerOf(spec), { config }, old);
    expect(memoryOf(guarded.spec.template.spec)).toBeDefined();
    expect(statefulSetOf(brokerOf(spec), { config }, guarded)).toEqual(guarded);
  });
});
