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
