import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import { ConfigMap, Namespace } from '../../api/core.js';
import { INVENTORY_PARTS } from '../../bus/streams.js';
import { ApiError, hasCode } from '../../platform/kube/api-error.js';
import type { Kube, Scope } from '../../platform/kube/kube.js';
import type { KubeObject } from '../../platform/kube/object.js';
import type { Call } from '../../platform/kube/transport.js';
import { canonical, digest } from '../../platform/text/json.js';
import { clip } from '../../platform/text/text.js';
import type { ObjectOf } from '../../sdk/kind.js';
import { hasRun } from '../executor/special-kinds.js';
import {
  DELETION_WINDOW,
  lineagesSchema,
  MOST_INVENTORY_BYTES,
  pack,
  partSchema,
  releasedSchema,
  unpack,
} from '../wire/inventory-report.js';
import type { Member } from '../wire/tasks.js';
import { Inventory } from './inventory.js';
import { type Hub, OWNER, type Owner, ownerData, ownerIn, refusalFor } from './owner.js';

const NAMESPACE = 'clusterbus-system';
const LABEL = 'clusterbus.io/inventory';
const KEY = 'json.gz';

const accountSchema = z.object({
  v: z.literal(1),
  member: z.string(),
  deleted: z.array(z.object({ at: z.number(), count: z.int().min(0) })),
  released: releasedSchema.extend({ at: z.number() }).optional(),
});

/** The lineages go with whichever part is written, so that they cost no write. The highest `revision` has the newest. */
const storedPartSchema = partSchema.extend({ lineages: lineagesSchema.optional(), revision: z.number().default(0) });

type Stored = ObjectOf<typeof ConfigMap>;

/** The stored inventory is not the one in memory, and must be read again. */
export class Outdated extends Error {}

/**
 * Whether the member has definitely refused. Other failures may be temporary, and must stop the task: objects created
 * without a stored entry might never be pruned. But a webhook that is down counts as a refusal, since the task may be
 * the very one that mends it.
 */
const isRefusal = (error: unknown): error is ApiError =>
  error instanceof ApiError &&
  (error.code < 500 ? ![401, 408, 429].includes(error.code) : error.message.includes('failed calling webhook'));

/**
 * Stores an inventory in ConfigMaps on its member. They are named after the MemberCluster's name, which survives a
 * restore of the hub, unlike its UID. A member that refuses them still gets its objects and has drift repaired, but
 * nothing is pruned there.
 */
export class InventoryStore {
  /** Why the inventory is not stored. */
  problem?: string;
  /** Why the member takes no task at all: it has another owner. Its inventory is then empty. */
  refusal?: string;
  readonly #scope: Scope;
  readonly #id: string;
  /** By name. `digest` is that of the content. */
  readonly #stored = new Map<string, { version: string; digest: string }>();
  #readable = true;
  #owner?: Owner;
  /** The UID of the MemberCluster that the stored account names. */
  #accountOf = '';
  /** The account as it was last written, as JSON. Most saves leave it as it is. */
  #account = '';
  #revision = 0;

  constructor(
    private readonly kube: Kube,
    private readonly member: Member,
    private readonly hub: Hub,
    private readonly call: Call,
  ) {
    this.#id = digest([member.namespace, member.name]);
    const selector = { matchExpressions: [{ key: LABEL, operator: 'In' as const, values: [this.#id, OWNER] }] };
    this.#scope = { namespace: NAMESPACE, selector };
  }

  async load(): Promise<Inventory> {
    const reading = this.kube.get({ ...Namespace, metadata: { name: 'kube-system' } }, this.call).catch(
      // A temporary error is thrown: without this UID, a member that is the hub itself would not be recognised.
      (error: unknown) => {
        if (!hasCode(error, 403, 404)) throw error;
        return undefined;
      },
    );
    const listing = this.kube.list<Stored>(ConfigMap, { ...this.#scope, ...this.call }).catch((error: unknown) => {
      this.#refused(error);
      this.#readable = false;
      return [];
    });
    const [system, listed] = await Promise.all([reading, listing]);
    const cluster = system?.metadata.uid ?? '';
    const found = new Map(listed.map((each) => [each.metadata.name, each]));
    for (const each of listed) this.#remember(each);
    this.#owner = ownerIn(found.get(OWNER));
    this.refusal = await this.#checkOwner();
    if (this.refusal) return new Inventory(cluster);

    const budget = { bytes: MOST_INVENTORY_BYTES };
    const keep = (kinds = 0): void =>
      this.kube.transport.guard?.keepInventory(MOST_INVENTORY_BYTES - budget.bytes, kinds);
    const read = <T>(schema: z.ZodType<T>, part: number | 'account'): T | undefined => {
      const value = unpack(
        schema,
        Buffer.from(found.get(this.#nameOf(part))?.binaryData?.[KEY] ?? '', 'base64'),
        budget,
      );
      keep();
      return value;
    };
    const numbers = [...Array(INVENTORY_PARTS).keys()];
    const count = numbers.findLastIndex((number) => found.has(this.#nameOf(number))) + 1;
    const { member = '', deleted = [], released } = read(accountSchema, 'account') ?? {};
    const parts: (z.output<typeof storedPartSchema> | undefined)[] = [];
    for (const number of numbers.slice(0, count)) {
      // Unpacking the largest inventory takes seconds, in which leases must be renewed and other members served.
      await setImmediate();
      parts.push(read(storedPartSchema, number));
    }
    this.#accountOf = member;
    this.#revision = Math.max(0, ...parts.map((part) => part?.revision ?? 0));
    const lineages = new Map(Object.entries(parts.find((part) => part?.revision === this.#revision)?.lineages ?? {}));
    const inventory = new Inventory(
      cluster,
      { deleted, released },
      lineages,
      parts.map((part) => part?.entries ?? []),
    );
    keep(new Set(inventory.entries.map(({ apiVersion, kind }) => `${apiVersion} ${kind}`)).size);
    if (member !== this.member.uid) for (const entry of inventory.entries) inventory.update(entry, { inherited: true });
    // The member is being handed over, so a hub that was refused as a copy may have it.
    if (!this.#owner)
      for (const [fn, { seen, first, held }] of lineages) inventory.setLineage(fn, { seen, first, held });
    return inventory;
  }

  /** Why the member takes no task, by its owner as it was loaded and by the hub as it is now. */
  async #checkOwner(): Promise<string | undefined> {
    return this.#owner && refusalFor(this.#owner, this.hub, this.member);
  }

  /** Writes what differs. Throws `Outdated` if another has written since. */
  async save(inventory: Inventory): Promise<void> {
    const { account, parts, unsaved } = inventory;
    if (!this.#readable || parts.length === 0) return;
    if (inventory.lineagesChanged && unsaved.size === 0) unsaved.add(0);
    if (unsaved.size > 0 && account.released && account.released.at < Date.now() - 24 * DELETION_WINDOW)
      account.released = undefined;
    try {
      await this.#write(OWNER, OWNER, { data: ownerData(this.hub, this.member) });
      // The count is written first, so that no entry is ever stored as `counted` without it.
      if (account.deleted.length > 0) await this.#writeAccount(inventory, this.#accountOf);
      for (const number of [...unsaved]) {
        const present = [...(parts[number] ?? [])].filter((entry) => !entry.gone || hasRun(entry));
        const entries = present.map((entry) => (entry.drift ? { ...entry, drift: undefined } : entry));
        const lineages = Object.fromEntries(inventory.lineages);
        if (inventory.lineagesChanged) this.#revision++;
        inventory.lineagesChanged = false;
        await this.#writePacked(number, JSON.stringify({ v: 1, entries, lineages, revision: this.#revision }));
        unsaved.delete(number);
        for (const entry of present) inventory.stored.add(entry);
      }
      // The member's UID is written last: until it is stored, a later load treats every entry as inherited.
      await this.#writeAccount(inventory, this.member.uid);
      this.problem = undefined;
    } catch (error) {
      this.#refused(error);
    }
  }

  /** Throws `Outdated` if the ConfigMaps were edited, deleted or restored, have become readable, or lost their owner. */
  async verify(): Promise<void> {
    const scope = { ...this.#scope, ...this.call, metadataOnly: true };
    const found = await this.kube.list(ConfigMap, scope).catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
    });
    if (!found) return;
    const isKnown = ({ metadata }: KubeObject): boolean =>
      this.#stored.get(metadata.name)?.version === metadata.resourceVersion;
    if (!this.#readable || found.length !== this.#stored.size || !found.every(isKnown))
      throw new Outdated('the inventory has changed on the member');
    if (this.refusal && !(await this.#checkOwner())) throw new Outdated('its owner is gone');
  }

  async #writeAccount({ account: { deleted, released } }: Inventory, member: string): Promise<void> {
    const text = canonical({ v: 1, member, deleted, released });
    if (text !== this.#account) await this.#writePacked('account', text);
    [this.#accountOf, this.#account] = [member, text];
  }

  #writePacked(part: number | 'account', json: string): Promise<void> {
    const binaryData = { [KEY]: pack(json).toString('base64') };
    return this.#write(this.#nameOf(part), this.#id, { binaryData });
  }

  async #write(name: string, label: string, content: Pick<Stored, 'data' | 'binaryData'>): Promise<void> {
    const known = this.#stored.get(name);
    if (known?.digest === digest([content.data, content.binaryData])) return;
    const manifest = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: {
        name,
        namespace: NAMESPACE,
        labels: { [LABEL]: label },
        annotations: { 'clusterbus.io/member': `${this.member.namespace}/${this.member.name}` },
        resourceVersion: known?.version,
      },
      ...content,
    };
    try {
      const written = await (known ? this.kube.patch(manifest, manifest, this.call) : this.#create(manifest));
      this.#remember({ ...manifest, metadata: written.metadata });
    } catch (error) {
      if (known && hasCode(error, 404, 409)) throw new Outdated('the inventory has changed on the member');
      // The name is taken. Only a new list shows whether by another writer, or by a ConfigMap that has lost its label.
      if (hasCode(error, 409)) await this.verify();
      throw error;
    }
  }

  async #create(manifest: Parameters<Kube['create']>[0]): Promise<KubeObject> {
    try {
      return await this.kube.create(manifest, this.call);
    } catch (error) {
      if (!hasCode(error, 404)) throw error;
    }
    await this.kube
      .create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } }, this.call)
      .catch((error: unknown) => {
        if (!hasCode(error, 409)) throw error;
      });
    return this.kube.create(manifest, this.call);
  }

  #remember({ metadata, data, binaryData }: Stored): void {
    this.#stored.set(metadata.name, { version: metadata.resourceVersion, digest: digest([data, binaryData]) });
  }

  #refused(error: unknown): void {
    if (!isRefusal(error)) throw error;
    this.problem = clip(this.kube.redactor.redact(`it cannot keep ConfigMaps in ${NAMESPACE}: ${error.message}`), 400);
  }

  #nameOf(part: number | 'account'): string {
    return `inventory-${this.#id}-${part}`;
  }
}
