import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readPropagations } from '../../../../dist/src/inspect/plan/input.js';
import { readManifests } from '../../../../dist/src/platform/kube/manifest-files.js';
import { REFUSED } from '../../../fixtures/refused-propagations.js';

const dir = mkdtempSync(join(tmpdir(), 'plan-'));
afterAll(() => rmSync(dir, { recursive: true }));

function read(content) {
  writeFileSync(join(dir, 'in.yaml'), content);
  return readPropagations(readManifests(join(dir, 'in.yaml')));
}

test.each(REFUSED)('what the hub refuses is refused without asking it: %#', (content, message) => {
  expect(() => read(content)).toThrow(message);
});

test('nulls are dropped from the spec and kept in the document, and what kubectl get saves is read', () => {
  const { specs, documents } = read(`
apiVersion: clusterbus.io/v1alpha1
kind: Propagation
metadata: { name: shop, uid: x, generation: 2, annotations: { Example.com/Note: a b }, labels: { a: } }
spec: { adopt: , namespaceSelector: { matchLabels: { tier: } } }
status: { members: 1 }`);
  expect(specs.get('shop')).toMatchObject({ adopt: false });
  expect(specs.get('shop').namespaceSelector).toEqual({ matchLabels: {} });
  expect(documents[0].manifest.spec).toEqual({ adopt: null, namespaceSelector: { matchLabels: { tier: null } } });
});
