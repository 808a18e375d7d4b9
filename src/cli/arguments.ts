import { LONGEST_TIMER, toMillis } from '../platform/async/time.js';
import { messageOf, UsageError } from '../platform/errors.js';
import type { LabelSelector } from '../platform/kube/selector.js';
import { quoted } from '../platform/text/phrases.js';

/** Reads `KIND`, `KIND/NAME` or `KIND/NAMESPACE/NAME`, where a space may stand for the first slash. */
export function parseTarget(words: string[], namespace?: string): { kind: string; namespace?: string; name?: string } {
  const text = words.join('/');
  const [kind = '', ...path] = text.split('/');
  const [name, objectNamespace = namespace] = path.toReversed();
  const parts = [...path, ...(namespace === undefined ? [] : [namespace])];
  if (
    !/^[a-z][a-z0-9.-]*$/i.test(kind) ||
    path.length > 2 ||
    parts.some((part) => /^\.{0,2}$|[%/]|^.{254}/s.test(part))
  )
    throw new UsageError(
      `${quoted(text)} names no object: give KIND/NAME or KIND/NAMESPACE/NAME, such as cluster/fleet/edge-1`,
    );
  if (namespace !== undefined && objectNamespace !== namespace)
    throw new UsageError(`${quoted(text)} and -n ${quoted(namespace)} name different namespaces: give only one`);
  return { kind, namespace: objectNamespace, name };
}

/** Reads `--since`, and returns the time that is that long ago. */
export function parseSince(duration: string): Date {
  try {
    return new Date(Math.max(0, Date.now() - toMillis(duration)));
  } catch (error) {
    throw new UsageError(`--since: ${messageOf(error)}`);
  }
}

/** Reads `--timeout`, and returns a signal that aborts when that time is up. As in kubectl, 0 means no limit. */
export function parseTimeout(duration: string): AbortSignal {
  try {
    const limit = /^0+(ms|[smh])?$/.test(duration) ? LONGEST_TIMER : toMillis(duration);
    return AbortSignal.timeout(Math.min(Math.ceil(limit), LONGEST_TIMER));
  } catch (error) {
    throw new UsageError(`--timeout: ${messageOf(error)}`);
  }
}

/** Reads a label selector as kubectl's `-l` takes it. */
export function parseSelector(text: string): LabelSelector {
  const requirements = text.trim() === '' ? [] : text.split(/,(?![^(]*\))/);
  const matchExpressions = requirements.map((requirement) => {
    const [, not, key, sign, value = '', set, values] =
      /^(!?)\s*([\w./-]+)(?:\s*(!=|==?)\s*([\w.-]*)|\s+(in|notin)\s*\(([\w.\s,-]+)\))?$/.exec(requirement.trim()) ?? [];
    if (!key || (not && (sign ?? set)))
      throw new UsageError(
        `${quoted(requirement)} is no label selector: give such as region=eu, tier!=test, "team in (a,b)" or !canary`,
      );
    if (!sign && !set) return { key, operator: not ? 'DoesNotExist' : 'Exists' } as const;
    const operator = sign === '!=' || set === 'notin' ? 'NotIn' : 'In';
    return { key, operator, values: values?.split(',').map((each) => each.trim()) ?? [value] } as const;
  });
  return { matchExpressions };
}
