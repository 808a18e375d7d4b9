import type { MemberCluster } from '../../../api/member-cluster.js';
import { deleteQueue } from '../../../delivery/wire/task-queue.js';
import { toNameTokens } from '../../../model/subjects.js';
import { retryForever } from '../../../platform/async/retry.js';
import { abortable } from '../../../platform/async/signals.js';
import type { NamespacedName } from '../../../platform/kube/object.js';
import type { LinkContext } from '../context.js';
import { AgentLink } from '../links/agent-link.js';
import { PushLink } from '../links/push-link.js';
import { clearDeletedMember } from './deleted-members.js';

/** Keeps one link for each member of one shard, for as long as this courier has the shard's lease. */
export class Shard {
  /** Both maps are keyed by `toNameTokens` of the member's namespace and name. */
  readonly #links = new Map<string, PushLink | AgentLink>();
  /** The cleanups of deleted members that are still in progress. */
  readonly #clearing = new Map<string, Promise<void>>();

  constructor(private readonly context: LinkContext) {}

  put(key: string, cluster: MemberCluster): void {
    const link = this.#links.get(key);
    if (link?.member.uid === cluster.metadata.uid) return link.update(cluster);
    this.drop(key);
    const Link = cluster.spec.agent ? AgentLink : PushLink;
    this.#links.set(key, new Link(this.context, cluster, this.#clearing.get(key)));
  }

  /** Stops the link of a deleted member, and removes what the member left on the bus. */
  drop(key: string): void {
    const link = this.#links.get(key);
    if (!link) return;
    this.#links.delete(key);
    const clearing = Promise.all([link.stop(), this.#clearing.get(key)])
      .then(() => this.#clear(link.member))
      .then(() => {
        if (this.#clearing.get(key) === clearing) this.#clearing.delete(key);
      });
    this.#clearing.set(key, clearing);
  }

  /** Removes a queue from the bus, unless it belongs to a member that exists. */
  async sweep(queue: NamespacedName & { uid?: string }): Promise<void> {
    const link = this.#links.get(toNameTokens(queue));
    if (!link || (queue.uid ?? link.member.uid) !== link.member.uid) return this.#clear(queue);
    // Only an agent needs a consumer. Earlier releases made one for each member, and its tasks outlive it.
    if (queue.uid !== undefined && link instanceof PushLink) await deleteQueue(this.context.bus, queue.uid);
  }

  /** Resolves once the tasks in progress are back in their queues. */
  async stop(): Promise<void> {
    await Promise.all([...this.#links.values()].map((link) => link.stop()));
  }

  /** Retries until it succeeds or the shard's lease ends. */
  async #clear(deleted: NamespacedName & { uid?: string }): Promise<void> {
    const { log, signal } = this.context;
    const attempt = (): Promise<void> => abortable(clearDeletedMember(this.context, deleted), signal);
    await retryForever(attempt, { what: "remove a deleted member's tasks", log, signal }).catch(() => undefined);
  }
}
