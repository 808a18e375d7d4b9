import { objectName } from '../../api/fields.js';
import type { FleetBundle } from '../../api/fleet-bundle.js';
import { shellWord } from '../../dev/stack.js';
import { followRollout, NO_DECISION, type RolloutView } from '../../inspect/bundles/follow.js';
import { requireBundle } from '../../inspect/bundles/read.js';
import { openHub, type OpenHub } from '../../inspect/open-hub.js';
import { unanswered } from '../../model/rollout-progress.js';
import { UsageError } from '../../platform/errors.js';
import { hasCode } from '../../platform/kube/api-error.js';
import { quoted } from '../../platform/text/phrases.js';

/** How long a command that acts on the status waits for it to answer the last edit. */
const DECISION_TIMEOUT = 10_000;
const ATTEMPTS = 20;

export const AS_COMMAND = { manager: 'clusterbus-rollout' };

/** Reads `NAME`, `fleetbundle/NAME` or `fleetbundle NAME`. The kind may be spelled as kubectl prints it. */
export function bundleName(words: string[]): string {
  const text = words.join('/');
  const name = text.replace(/^fleetbundles?(\.(v1alpha1\.)?clusterbus\.io)?\//i, '');
  if (objectName.safeParse(name).success) return name;
  throw new UsageError(`${quoted(words.join(' '))} does not name one FleetBundle: give NAME or fleetbundle/NAME`);
}

/** A command for the user to run next. It must reach the hub that this one did. */
export const onSameHub = (command: string, { context }: { context?: string }): string =>
  context === undefined ? command : `${command} --context ${shellWord(context)}`;

export interface Target extends OpenHub {
  name: string;
  bundle: FleetBundle;
}

export async function openTarget(words: string[], flags: { context?: string }, signal?: AbortSignal): Promise<Target> {
  const name = bundleName(words);
  const opened = openHub(flags);
  return { ...opened, name, bundle: await requireBundle(opened.hub, name, signal) };
}

/** The bundle, once its status answers its last edit or undo. If that does not come, the error begins with `otherwise`. */
export async function decided(target: Target, bundle: FleetBundle, otherwise: string): Promise<FleetBundle> {
  let last: RolloutView | undefined;
  for await (last of followRollout(target, bundle, AbortSignal.timeout(DECISION_TIMEOUT))) {
    const { reason, message } = last.progress;
    if (reason === 'Deleting' || reason === 'Deleted') throw new Error(`${otherwise}. ${message}`);
    if (!unanswered(last.bundle)) return last.bundle;
  }
  const request = unanswered(last?.bundle ?? bundle);
  throw new Error(`${otherwise}: there is no decision on ${request} yet. ${last?.warning ?? NO_DECISION}`);
}

/**
 * Writes the annotations that `decide` makes of the bundle and its current status. The write succeeds only if nothing has
 * changed meanwhile, and otherwise `decide` is called again. Returns what it last returned, with the bundle as it then is.
 */
export async function annotate<T extends { annotations?: Record<string, string> }>(
  target: Target,
  decide: (bundle: FleetBundle) => T | Promise<T>,
): Promise<T & { bundle: FleetBundle }> {
  const { hub, name } = target;
  for (let attempt = 1, read = target.bundle; ; attempt++) {
    const bundle = await decided(target, read, `${name} was not changed`);
    const decision = await decide(bundle);
    const metadata = { resourceVersion: bundle.metadata.resourceVersion, annotations: decision.annotations };
    try {
      const written = decision.annotations && (await hub.patch<FleetBundle>(bundle, { metadata }, AS_COMMAND));
      return { ...decision, bundle: written ?? bundle };
    } catch (error) {
      if (!hasCode(error, 409) || attempt === ATTEMPTS) throw error;
    }
    read = await requireBundle(hub, name);
    if (read.metadata.uid !== bundle.metadata.uid) throw new Error(`${name} was deleted and created again meanwhile`);
  }
}
