import { messageOf } from '../../platform/errors.js';
import { kindId, type KindName } from '../../platform/kube/kind-name.js';
import type { NamespacedName } from '../../platform/kube/object.js';

/**
 * One result of a check. `failed` means that something does not work, and `skipped` that the check could not run. Every
 * status but `ok` comes with a fix.
 */
export type Finding =
  | { status: 'ok'; message: string; fix?: never }
  | { status: 'warning' | 'failed' | 'skipped'; message: string; fix: string };

export const ok = (message: string): Finding => ({ status: 'ok', message });
export const warning = (message: string, fix: string): Finding => ({ status: 'warning', message, fix });
export const failed = (message: string, fix: string): Finding => ({ status: 'failed', message, fix });
export const skipped = (message: string, fix: string): Finding => ({ status: 'skipped', message, fix });

/** Turns an error into a finding. clusterbus's own errors often end in their fix, and `otherwise` is for the others. */
export function failedBy(error: unknown, otherwise: string): Finding {
  const text = messageOf(error);
  const [, message = text, fix = otherwise] =
    /^(.*): ((?:check|set|start|upgrade|install|raise|delete|give|run) .*)$/s.exec(text) ?? [];
  return failed(message, fix);
}

/** Returns the findings, or a single `ok` with this message if there are none. */
export const orElse = (findings: Finding[], message: string): Finding[] =>
  findings.length > 0 ? findings : [ok(message)];

export const explainCommand = (kind: KindName, { namespace, name }: NamespacedName): string =>
  `clusterbus explain ${kindId(kind)}/${name}${namespace ? ` -n ${namespace}` : ''}`;
