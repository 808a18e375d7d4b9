import type { Dependency, RunRecord } from '../../model/record.js';
import { causeOf, type Work } from '../../model/work.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { KubeObject, Reference } from '../../platform/kube/object.js';
import { selects } from '../../platform/kube/selector.js';
import type { Logger } from '../../platform/process/log.js';
import { digest } from '../../platform/text/json.js';

/** The most follow-up runs in a row. */
const MAX_FOLLOW_UPS = 10;

interface List extends Pick<Dependency, 'kind' | 'namespace' | 'selector'> {
  items: readonly KubeObject[];
  /** Built at the first write to the list's kind. */
  byName?: Map<string, KubeObject>;
}

const keyOf = ({ metadata: { namespace = '', name } }: Reference): string => `${namespace}/${name}`;

/**
 * Notices when a run changes something that it has listed. What the run made of that list, such as its status, is then
 * out of date, so another run must follow.
 */
export class FollowUp {
  readonly #lists: List[] = [];
  readonly #changed = new Set<string>();
  /** Called for each such change. */
  observer?: () => void;

  listed({ kind, namespace, selector }: Omit<List, 'items'>, items: readonly KubeObject[]): void {
    this.#lists.push({ kind, namespace, selector, items });
  }

  /** `object` is the hub's answer to a write, which may have changed nothing. */
  wrote(object: KubeObject): void {
    const { resourceVersion, labels } = object.metadata;
    this.#note(object, (listed, { selector }) =>
      listed ? listed.metadata.resourceVersion !== resourceVersion : selects(selector, labels),
    );
  }

  deleted(target: Reference): void {
    this.#note(target, (listed) => listed !== undefined && !listed.metadata.deletionTimestamp);
  }

  /**
   * The record's request for a follow-up run, if one is due. Two rules end a loop. A follow-up run that changed the
   * same objects again, as one that stamps the time on them does, gets none. Nor does the last of `MAX_FOLLOW_UPS`.
   */
  request(work: Work, log: Logger): RunRecord['followUp'] {
    if (this.#changed.size === 0) return undefined;
    const changed = digest([...this.#changed].sort());
    const last = causeOf(work) === 'follow-up' ? work.record?.followUp : undefined;
    if (last?.changed === changed) return undefined;
    const count = (last?.count ?? 0) + 1;
    if (count <= MAX_FOLLOW_UPS) return { count, changed };
    log.warn(
      `${count} runs in a row changed what they had listed, so no further one follows: give children names that stay the same, or ask for a run with ctx.runAgainIn`,
    );
    return undefined;
  }

  #note(target: Reference, changes: (listed: KubeObject | undefined, list: List) => boolean): void {
    const { namespace } = target.metadata;
    for (const list of this.#lists) {
      if (list.kind !== kindId(target) || (list.namespace ?? namespace) !== namespace) continue;
      list.byName ??= new Map(list.items.map((item) => [keyOf(item), item]));
      if (!changes(list.byName.get(keyOf(target)), list)) continue;
      this.#changed.add(`${list.kind} ${keyOf(target)}`);
      this.observer?.();
    }
  }
}
