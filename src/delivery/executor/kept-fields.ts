// Changes a manifest so that applying it to an existing object leaves alone what is the member's. Leaving a field out
// is not enough: the API server resets a field that its only owner stops sending.
import { childrenByStep, type Fields, isWhole, itemStepsIn, partIn } from '../../platform/kube/managed-fields.js';
import type { KubeObject, Manifest } from '../../platform/kube/object.js';
import { childOf, isObject, keysOf, withChild, withRemoved } from '../../platform/text/json-pointer.js';
import { canonical } from '../../platform/text/json.js';
import type { DeliveryRules } from '../../sdk/delivery.js';
import { withFilled } from '../wire/object-rules.js';

/** One place in the manifest and in the member's object, with the fields there that we own, and that anyone does. */
interface Place {
  wanted: unknown;
  live: unknown;
  own?: Fields;
  all?: Fields;
}

/** An index counts in the manifest's list. The member's item is the one with the same keys, if the list has keys. */
function inside({ wanted, live, own, all }: Place, key: string): Place {
  const child = childOf(wanted, key);
  if (!Array.isArray(wanted ?? live))
    return { wanted: child, live: childOf(live, key), own: own?.[`f:${key}`], all: all?.[`f:${key}`] };
  if (!all || isWhole(all)) return { wanted: child, live: childOf(live, key) };
  const step = child === undefined ? undefined : itemStepsIn(all)(child);
  if (step === undefined) return { wanted: child, live: undefined };
  return { wanted: child, live: childrenByStep(live, all).get(step), own: own?.[step], all: all[step] };
}

/** What to send at a place, so that the member's value at `keys` below it stays. */
function keeping(place: Place, [key = '', ...rest]: string[]): unknown {
  const { wanted, live, all } = place;
  if (!Array.isArray(wanted)) {
    const canHold = wanted === undefined ? isObject(live) : isObject(wanted);
    const child = canHold ? sentAt(inside(place, key), rest, all) : undefined;
    return canHold && (wanted ?? child) !== undefined ? withChild(wanted, key, child) : wanted;
  }
  return wanted.flatMap((item: unknown, index) => {
    const at = key === '*' || key === String(index) ? inside(place, String(index)) : undefined;
    // An item that the member lacks is being created.
    const sent = at?.live === undefined ? item : sentAt(at, rest, all);
    return sent === undefined ? [] : [sent];
  });
}

function sentAt(place: Place, keys: string[], parent: Fields | undefined): unknown {
  if (keys.length > 0) return keeping(place, keys);
  // Within a value that is owned as a whole, the member's part must be sent along.
  if (!parent || isWhole(parent)) return place.live;
  return place.own && partIn(place.live, place.own);
}

/** A map may have more: the member fills in one that was sent empty, and would lose all that with the map. */
const holds = (live: unknown, sent: unknown): boolean =>
  isObject(live) && isObject(sent)
    ? Object.entries(sent).every(([key, value]) => holds(childOf(live, key), value))
    : canonical(live) === canonical(sent);

/**
 * Applies the rules `filled` and `keep`. Of their fields it sends again those in `own`, with the member's values.
 * `all` are the fields of all the object's managers.
 */
export function withKeptFields(
  manifest: Manifest,
  rules: DeliveryRules,
  live: KubeObject,
  { own, all }: { own: Fields; all: Fields },
): Manifest {
  const { filled = [], keep = [] } = rules;
  const whole = withFilled(manifest, rules);
  let wanted: unknown = whole;
  // The last goes first, so that indexes stay right.
  for (const keys of filled.map(({ path }) => keysOf(path)).reverse()) {
    const at = keys.reduce(inside, { wanted: whole, live, own, all });
    const wasSent = at.own && holds(partIn(at.live, at.own), partIn(at.wanted, at.own));
    if (!wasSent) wanted = withRemoved(wanted, keys);
  }
  for (const path of keep) wanted = keeping({ wanted, live, own, all }, keysOf(path));
  const { metadata, ...content } = wanted as Partial<Manifest>;
  const maps = Object.entries({ labels: metadata?.labels, annotations: metadata?.annotations });
  const { apiVersion, kind } = manifest;
  const { name, namespace } = manifest.metadata;
  const present = Object.fromEntries(maps.filter(([, map]) => Object.keys(map ?? {}).length > 0));
  return { ...content, apiVersion, kind, metadata: { name, namespace, ...present } };
}
