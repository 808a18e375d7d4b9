// Helm runs a hook at one moment, and often deletes it afterwards. A bundle has only objects that stay.
import type { Located } from '../../platform/kube/manifest-files.js';
import { named, some } from '../../platform/text/phrases.js';
import type { Entry } from './bundle-spec.js';

const HOOK = 'helm.sh/hook';

const eventsOf = ({ manifest }: Located): string[] =>
  (manifest.metadata.annotations?.[HOOK] ?? '')
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);

const isTest = (hook: Located): boolean => eventsOf(hook).every((event) => event.startsWith('test'));
const installs = (hook: Located): boolean => eventsOf(hook).some((event) => /-(install|upgrade)$/.test(event));
const listed = (hooks: Located[]): string => some(hooks.map(({ manifest }) => named(manifest.kind, manifest.metadata)));

function asPlainObject({ manifest, where }: Located): Located {
  const { annotations = {}, ...metadata } = manifest.metadata;
  const kept = Object.entries(annotations).filter(([key]) => !key.startsWith(HOOK));
  const rest = kept.length > 0 && { annotations: Object.fromEntries(kept) };
  return { manifest: { ...manifest, metadata: { ...metadata, ...rest } }, where };
}

/** Tests are left out, as `helm install` leaves them out. For other hooks the user must choose. */
export function resolveHooks(objects: Located[], choice: Entry['hooks'], warn: (text: string) => void): Located[] {
  const hooks = objects.filter((each) => !isTest(each));
  if (hooks.length > 0 && !choice) {
    throw new Error(
      `it has Helm hooks, which a bundle cannot run at their moments: ${listed(hooks)}. Turn them off in the ` +
        "chart's values, or add one of these to this entry of manifests:\n" +
        '  hooks: Omit      leaves them out\n' +
        '  hooks: Deliver   delivers those for install and upgrade as plain objects. To run a Job again when it\n' +
        '                   changes, add the rule { target: { kind: Job }, recreate: true }',
    );
  }
  const others = hooks.filter((each) => !installs(each));
  if (choice === 'Deliver' && others.length > 0)
    warn(`hooks for deletion and rollback are never delivered: ${listed(others)}`);
  return objects.flatMap((each) => {
    if (eventsOf(each).length === 0) return [each];
    return choice === 'Deliver' && installs(each) ? [asPlainObject(each)] : [];
  });
}
