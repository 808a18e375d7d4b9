// What a member has from bundles, according to its inventory.
//
// Each object is sent with a note that names its bundle. A bundle's first object is its marker: a ConfigMap whose labels
// name the revision. So the member itself knows what it has, even if the hub and the bus have forgotten.
import { deriveName, type Inventory, type InventoryItem, type Manifest } from 'clusterbus';
import { z } from 'zod';
import { identityOf } from '../render/kinds.js';

/** It lacks the revision, so that an object which stays the same is not sent again. */
const noteSchema = z.object({
  v: z.literal(1),
  bundle: z.string(),
  uid: z.string(),
  stage: z.int().min(0).max(99),
  /** For a Namespace: the bundles that have it among their manifests. */
  definedBy: z.array(z.string()).optional(),
});
export type Note = z.output<typeof noteSchema>;

export interface Revision {
  revision: number;
  digest: string;
}

/** A revision on a member. */
export interface Installed extends Revision {
  /** The member came to it by a rollback, so its CRDs may be those of a later revision. */
  rolledBack?: true;
}

export interface Holding {
  item: InventoryItem;
  note: Note;
}

export interface Holdings {
  inventory: Inventory;
  /** By `identityOf`, without the markers. */
  objects: ReadonlyMap<string, Holding>;
  /** By the bundle's name. */
  markers: ReadonlyMap<string, Holding & { installed?: Installed }>;
}

const MARKER_NAMESPACE = 'clusterbus-system';
const [REVISION, DIGEST, ROLLED_BACK] = ['clusterbus.io/revision', 'clusterbus.io/digest', 'clusterbus.io/rolled-back'];

export const sameRevision = (a: Partial<Revision> | undefined, b: Partial<Revision> | undefined): boolean =>
  a?.revision === b?.revision && a?.digest === b?.digest;

export function markerOf(bundle: string, { revision, digest, rolledBack }: Installed): Manifest {
  const labels = { [REVISION]: String(revision), [DIGEST]: digest, ...(rolledBack && { [ROLLED_BACK]: 'true' }) };
  const name = deriveName(`clusterbus-bundle-${bundle}`, 'revision');
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, namespace: MARKER_NAMESPACE, labels },
    data: { bundle },
  };
}

/** A member's report is not trusted, so what makes no sense counts as no revision. */
function installedOf({ metadata: { labels = {} } }: InventoryItem): Installed | undefined {
  const [revision = '', digest = ''] = [labels[REVISION], labels[DIGEST]];
  if (!/^[1-9]\d{0,8}$/.test(revision) || !/^[0-9a-f]{16}$/.test(digest)) return undefined;
  return { revision: Number(revision), digest, ...(labels[ROLLED_BACK] === 'true' && { rolledBack: true }) };
}

function parseNote(text: string): Note | undefined {
  try {
    return noteSchema.safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}

export function holdingsOf(inventory: Inventory): Holdings {
  const notes = new Map<string, Note | undefined>();
  const objects = new Map<string, Holding>();
  const markers = new Map<string, Holding & { installed?: Installed }>();
  for (const item of inventory.objects) {
    if (item.note === undefined) continue;
    if (!notes.has(item.note)) notes.set(item.note, parseNote(item.note));
    const note = notes.get(item.note);
    if (!note) continue;
    if (item.metadata.namespace !== MARKER_NAMESPACE) objects.set(identityOf(item), { item, note });
    else markers.set(note.bundle, { item, note, installed: installedOf(item) });
  }
  return { inventory, objects, markers };
}

export const objectsOf = ({ objects }: Holdings, bundle: string): Holding[] =>
  [...objects.values()].filter(({ note }) => note.bundle === bundle);
