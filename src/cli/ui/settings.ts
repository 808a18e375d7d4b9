// What a Propagation or a bundle selects, in words.
import type { FleetBundle } from '../../api/fleet-bundle.js';
import type { Propagation } from '../../api/propagation.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { DeliveryAnswer } from './answers.js';
import { selectorWords } from './selector-words.js';

type Settings = DeliveryAnswer['settings'];
type Spec = Propagation['spec'] | FleetBundle['spec'];

const listed = (settings: Record<string, string[]>): Settings =>
  Object.entries(settings).flatMap(([name, values]) => (values.length > 0 ? { name, values } : []));

const clustersOf = ({ clusterSelector, clusterNamespaces }: Spec): Record<string, string[]> => ({
  Clusters: [selectorWords(clusterSelector)],
  'Declared in': [clusterNamespaces.join(', ') || 'any namespace'],
});

const treatmentOf = ({ prune, pruneLimit, onRemoval, adopt }: Spec): Record<string, string[]> => ({
  Prune: [prune === 'None' ? prune : `${prune}, held above ${pruneLimit} an hour`],
  'On removal': [onRemoval],
  Adopt: [adopt ? 'yes' : 'no'],
});

export const propagationSettings = ({ spec }: Propagation): Settings =>
  listed({
    ...clustersOf(spec),
    Namespaces: [selectorWords(spec.namespaceSelector)],
    Resources: spec.resources.map((each) => `${kindId(each)}: ${selectorWords(each.selector)}`),
    ...treatmentOf(spec),
  });

export const bundleSettings = ({ spec }: FleetBundle): Settings =>
  listed({
    ...clustersOf(spec),
    'Depends on': spec.dependsOn,
    Timeout: [spec.rollout.timeout],
    'On failure': [spec.rollout.onFailure],
    ...treatmentOf(spec),
  });
