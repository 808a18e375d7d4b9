// The fields that an add-on's manifest only reserves, and that a controller on the member fills in. They are kept as
// by the rule `keep`. Putting them back would break the add-on, and start a fight with that controller.
import { kindId } from '../../platform/kube/kind-name.js';
import { type Fields, managersOf } from '../../platform/kube/managed-fields.js';
import type { KubeObject, Manifest } from '../../platform/kube/object.js';
import { childOf, keysOf } from '../../platform/text/json-pointer.js';
import type { DeliveryRules } from '../../sdk/delivery.js';
import { isClusterbus } from './ownership.js';

/** The annotations with which cert-manager and OpenShift are asked to fill in a `caBundle`. */
const INJECTS = /^(cert-manager\.io\/inject-|service\.beta\.openshift\.io\/inject-cabundle$)/;

const valueAt = (manifest: Manifest, path: string): unknown => keysOf(path).reduce<unknown>(childOf, manifest);

/** Whether the `caBundle` at this path is the member's to fill in: it has no certificate, or is to be injected. */
function isOpen(manifest: Manifest, path: string): boolean {
  const value = valueAt(manifest, path);
  const isReal = typeof value === 'string' && Buffer.from(value, 'base64').includes('-----BEGIN CERTIFICATE-----');
  return !isReal || Object.keys(manifest.metadata.annotations ?? {}).some((key) => INJECTS.test(key));
}

const placeholderAt = (manifest: Manifest, path: string): string[] =>
  valueAt(manifest, path) !== undefined && isOpen(manifest, path) ? [path] : [];

/**
 * The controller that fills in a webhook's `caBundle` often sets more: Knative its `rules`, and Istio its
 * `failurePolicy`. Those fields are the controller's too. What a person edits with kubectl is put back.
 */
function inWebhooks(manifest: Manifest, live: KubeObject): string[] {
  const webhooks = childOf(manifest, 'webhooks');
  const controllers = managersOf(live).filter((each) => !isClusterbus(each) && !each.manager?.startsWith('kubectl'));
  return (Array.isArray(webhooks) ? webhooks : []).flatMap((webhook: unknown, index) => {
    const [at, step] = [`/webhooks/${index}`, `k:${JSON.stringify({ name: childOf(webhook, 'name') })}`];
    if (!isOpen(manifest, `${at}/clientConfig/caBundle`)) return [];
    const taken = controllers
      .map(({ fieldsV1 }): Fields => fieldsV1?.['f:webhooks']?.[step] ?? {})
      .filter((fields) => fields['f:clientConfig']?.['f:caBundle'])
      .flatMap((fields) => Object.keys(fields).filter((key) => /^f:(?!name$|clientConfig$)\w+$/.test(key)));
    return [...placeholderAt(manifest, `${at}/clientConfig/caBundle`), ...taken.map((key) => `${at}/${key.slice(2)}`)];
  });
}

const PATHS = new Map<string, (manifest: Manifest, live: KubeObject) => string[]>([
  ['ValidatingWebhookConfiguration.admissionregistration.k8s.io', inWebhooks],
  ['MutatingWebhookConfiguration.admissionregistration.k8s.io', inWebhooks],
  ['APIService.apiregistration.k8s.io', (manifest) => placeholderAt(manifest, '/spec/caBundle')],
  [
    'CustomResourceDefinition.apiextensions.k8s.io',
    (manifest) => placeholderAt(manifest, '/spec/conversion/webhook/clientConfig/caBundle'),
  ],
  ['ClusterRole.rbac.authorization.k8s.io', (manifest) => (childOf(manifest, 'aggregationRule') ? ['/rules'] : [])],
]);

/** The rules, with these fields added to `keep`. */
export function withFilledInKept(rules: DeliveryRules, manifest: Manifest, live: KubeObject): DeliveryRules {
  const paths = PATHS.get(kindId(manifest))?.(manifest, live) ?? [];
  return paths.length > 0 ? { ...rules, keep: [...(rules.keep ?? []), ...paths] } : rules;
}
