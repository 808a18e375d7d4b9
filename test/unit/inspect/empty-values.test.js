import { parse } from 'yaml';
import { emptyValuesIn } from '../../../dist/src/api/empty-values.js';

const warningsOn = (spec) =>
  emptyValuesIn({ where: 'p.yaml:1', manifest: { kind: 'Propagation', metadata: { name: 'p' }, spec: parse(spec) } });

test.each([
  ['namespaceSelector: { matchLabels: { tier: } }', 'namespaceSelector.matchLabels.tier', 'everything'],
  ['clusterSelector: { matchLabels: }', 'clusterSelector.matchLabels', 'everything'],
  ['clusterSelector: { matchExpressions: }', 'clusterSelector.matchExpressions', 'everything'],
  ['clusterSelector:', 'clusterSelector', 'everything'],
  ['clusterNamespaces:', 'clusterNamespaces', 'everything'],
  ['resources: [{}, { selector: { matchLabels: { app: ~ } } }]', 'resources[1].selector.matchLabels.app', 'everything'],
  [
    'rules: [{ target: { selector: { matchLabels: { a: } } } }]',
    'rules[0].target.selector.matchLabels.a',
    'everything',
  ],
  ['clusterSelector: { matchLabels: { env: prod, tier: } }', 'clusterSelector.matchLabels.tier', 'by its other terms'],
])('%s is warned of', (spec, path, effect) => {
  const warnings = warningsOn(spec);
  expect(warnings).toEqual([expect.stringContaining(`p.yaml:1: Propagation p: spec.${path} has no value`)]);
  expect(warnings[0]).toContain(`selects ${effect}`);
});

test.each([
  'clusterSelector: {}',
  "clusterSelector: { matchLabels: { tier: '' } }",
  'clusterSelector: { matchExpressions: [{ key: a, operator: Exists, values: }] }',
  'prune:',
])('%s is not', (spec) => {
  expect(warningsOn(spec)).toEqual([]);
});
