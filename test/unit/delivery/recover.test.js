import { groupOf, sentAnnotation } from '../../../dist/src/delivery/executor/sent-annotation.js';
import { Inventory } from '../../../dist/src/delivery/inventory/inventory.js';
import { recover } from '../../../dist/src/delivery/inventory/recover.js';
import { needsRelease } from '../../../dist/src/delivery/wire/history.js';

const KIND = { apiVersion: 'v1', kind: 'Namespace' };
const STORED = { ...KIND, sender: 's', fn: 'f', name: 'stored' };
const unrecorded = (token) => {
  const annotations = sentAnnotation('f', { group: groupOf(STORED), token, content: '00000000' });
  return { ...KIND, metadata: { name: token, uid: token, annotations } };
};

describe.each([
  ['before', false],
  ['after', true],
])("G15: with objects that are recovered %s the hub's next task", (_, taskCame) => {
  test.each([
    ['has their steps needs no release', 'aaaaaaaa:2,bbbbbbbb:3,cccccccc:4', false],
    ['has lost their steps needs a release', 'aaaaaaaa:1,cccccccc:2', true],
    ['has lost their steps and taken more needs a release', 'aaaaaaaa:1,cccccccc:9', true],
  ])('a hub that %s', (_, history, held) => {
    const inventory = new Inventory('', undefined, new Map([['f', { seen: taskCame ? history : 'aaaaaaaa:1' }]]));
    inventory.add(STORED);
    if (taskCame) inventory.heardFrom.add('f');
    expect(recover(inventory, ['bbbbbbbb:3', 'aaaaaaaa:2'].map(unrecorded))).toHaveLength(2);
    expect(needsRelease(inventory.lineages.get('f'), history)).toBe(held);
  });
});

test('a recovered entry has the labels that were sent, so that other selectors do not block its deletion', () => {
  const inventory = new Inventory('', undefined, new Map());
  inventory.add(STORED);
  const object = unrecorded('aaaaaaaa:2');
  object.metadata.labels = { tier: 'shop', theirs: 'x', 'clusterbus.io/managed': 'created' };
  const fieldsV1 = { 'f:metadata': { 'f:labels': { 'f:tier': {}, 'f:clusterbus.io/managed': {} } } };
  object.metadata.managedFields = [{ manager: 'clusterbus-task/f', operation: 'Apply', fieldsV1 }];
  expect(recover(inventory, [object]).map(({ labels }) => labels)).toEqual([{ tier: 'shop' }]);
});
