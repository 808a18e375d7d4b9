import { Propagation } from 'clusterbus';
import { memberGaps, sourceGaps } from '../../../../dist/functions/fan-out/gaps.js';

const CONFIG_MAPS = { apiVersion: 'v1', kind: 'ConfigMap' };
const gold = { matchLabels: { tier: 'gold' } };
const none = { matchLabels: { tier: 'none' } };

const propagation = (spec) => ({ metadata: { name: 'p', uid: 'p' }, spec: Propagation.spec.parse(spec) });
const namespace = (name, tier, more) => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name, labels: { tier }, ...more },
});
const configMap = (namespace, name, labels) => ({ ...CONFIG_MAPS, metadata: { namespace, name, labels } });
const sources = {
  namespaces: [
    namespace('bare', 'bare'),
    namespace('closing', 'closing', { deletionTimestamp: 'now' }),
    namespace('kube-system', 'system'),
    namespace('shop', 'gold'),
  ],
  lists: new Map([['ConfigMap', [configMap('bare', 'kube-root-ca.crt'), configMap('shop', 'a', { tier: 'gold' })]]]),
  problems: [],
};
const inTier = (tier) => ({ namespaceSelector: { matchLabels: { tier } }, resources: [CONFIG_MAPS] });
const targeting = (target) => ({ resources: [CONFIG_MAPS], rules: [{ target: { kind: 'ConfigMap', ...target } }] });

test.each([
  [{}, []],
  [inTier('gold'), []],
  [inTier('glod'), ['NoNamespace']],
  [inTier('closing'), ['NoNamespace']],
  [inTier('system'), ['NamespacesNeverSent']],
  [inTier('bare'), ['NoObject']],
  [{ resources: [CONFIG_MAPS, { ...CONFIG_MAPS, selector: none }] }, ['NoObject']],
  [{ resources: [{ apiVersion: 'example.com/v1', kind: 'Gizmo' }] }, ['NoObject']],
  [targeting({ group: '', namespace: 'shop', name: 'a', selector: gold }), []],
  [targeting({ kind: 'Namespace', name: 'shop' }), []],
  [targeting({ kind: 'Namespace', name: 'kube-system' }), ['UnusedRule']],
  [targeting({ kind: 'Deployment' }), ['UnusedRule']],
  [targeting({ group: 'apps' }), ['UnusedRule']],
  [targeting({ namespace: 'bare' }), ['UnusedRule']],
  [targeting({ name: 'b' }), ['UnusedRule']],
  [targeting({ selector: none }), ['UnusedRule']],
])('%j has the gaps %j', (spec, reasons) => {
  expect(sourceGaps(propagation(spec), sources).gaps.map(({ reason }) => reason)).toEqual(reasons);
});

test('the examples are the namespaces that show every match', () => {
  expect(sourceGaps(propagation(targeting({})), sources).examples).toEqual(['bare', 'shop']);
});

test.each([
  [{ clusterSelector: gold }, []],
  [{ clusterSelector: none }, ['It selects no member: clusterSelector matches no MemberCluster on the hub.']],
  [{ clusterNamespaces: ['flete'] }, ['It selects no member: there is no MemberCluster in flete.']],
  [
    { rules: [{ target: { kind: 'Job' }, clusterSelector: none }] },
    ['rules[0].clusterSelector matches none of the selected members.'],
  ],
])('%j says of its members %j', (spec, messages) => {
  const clusters = [{ metadata: { namespace: 'fleet', name: 'edge', labels: { tier: 'gold' } } }];
  expect(memberGaps(propagation(spec), clusters).map(({ message }) => message)).toEqual(messages);
});
