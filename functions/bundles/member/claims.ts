// Decides which bundle gets an object that several want. The member itself settles a conflict with a Propagation.
import type { Manifest } from 'clusterbus';
import type { RenderedObject } from '../render/index.js';
import { CRD, describeObject, identityOf, kindIdOf } from '../render/kinds.js';
import { type Course, type Facts, moves } from './course.js';

/** One bundle's wish for one object. */
export interface Claim {
  course: Course;
  part: RenderedObject;
}

/** An object to send. */
export interface Grant extends Claim {
  /** For a Namespace: all the bundles that need it, and those that have it among their manifests. */
  sharers?: string[];
  definedBy?: string[];
}

export interface Claims {
  /** By `identityOf`. */
  grants: ReadonlyMap<string, Grant>;
  /** The keys of all that some bundle wants, whether it is sent or left as it is. */
  wanted: ReadonlySet<string>;
  /** What each bundle does not get, in words, by its name. */
  conflicts: ReadonlyMap<string, string[]>;
}

const bundleOf = ({ course }: Claim): string => course.bundle.metadata.name;

export function claimsOf(courses: readonly Course[], { holdings, memory }: Pick<Facts, 'holdings' | 'memory'>): Claims {
  // Until the member's report shows who holds an object, that is the bundle which was sent first.
  const sentAt = (course: Course): number =>
    moves(course) ? Number.MAX_SAFE_INTEGER : (memory.bundles?.[course.bundle.metadata.uid]?.sent?.at ?? 0);
  const createdAt = ({ bundle }: Course): number => Date.parse(bundle.metadata.creationTimestamp ?? '') || 0;
  const claimsByKey = new Map<string, Claim[]>();
  for (const course of courses.toSorted((a, b) => sentAt(a) - sentAt(b) || createdAt(a) - createdAt(b))) {
    for (const part of course.sending?.rendered.objects ?? []) {
      const key = identityOf(part.object);
      if (!claimsByKey.get(key)?.push({ course, part })) claimsByKey.set(key, [{ course, part }]);
    }
  }

  /** Nobody knows what these want, so they keep all that they have. */
  const frozen = new Set(courses.filter(({ sending }) => !sending).map(({ bundle }) => bundle.metadata.name));
  const grants = new Map<string, Grant>();
  const conflicts = new Map<string, string[]>();
  const refuse = (claim: Claim, why: string): void => {
    conflicts.set(bundleOf(claim), [
      ...(conflicts.get(bundleOf(claim)) ?? []),
      `${describeObject(claim.part.object)} ${why}`,
    ]);
  };
  for (const [key, all] of claimsByKey) {
    const holding = holdings.objects.get(key);
    const holder = holding?.item.origin === 'theirs' ? undefined : holding?.note.bundle;
    const claims = [
      ...all.filter((each) => bundleOf(each) === holder),
      ...all.filter((each) => bundleOf(each) !== holder),
    ];
    const first = claims[0] as Claim;
    if (kindIdOf(first.part.object) === 'Namespace') {
      const absent = (holding?.note.definedBy ?? []).filter((name) => !claims.some((each) => bundleOf(each) === name));
      // Sending it without labels would take those of the bundle that defined it.
      if (absent.length > 0 && claims.every(({ part }) => part.implied)) continue;
      const kept = { by: absent.filter((name) => frozen.has(name)), labels: holding?.item.metadata.labels };
      grants.set(key, sharedNamespace(claims, kept, refuse));
      continue;
    }
    const winner = holder !== undefined && frozen.has(holder) ? holder : bundleOf(first);
    for (const claim of claims) if (bundleOf(claim) !== winner) refuse(claim, `belongs to the FleetBundle ${winner}`);
    const isLaterCrd = holding && kindIdOf(first.part.object) === CRD && first.course.sending?.installed.rolledBack;
    if (bundleOf(first) === winner && !isLaterCrd) grants.set(key, first);
  }

  const wanted = new Set(claimsByKey.keys());
  for (const [key, { note }] of holdings.objects) if (frozen.has(note.bundle)) wanted.add(key);
  return { grants, wanted, conflicts };
}

/**
 * A Namespace with the labels and annotations of all the bundles that define it. Where they disagree, the first wins.
 * `kept` names bundles that defined it and cannot be rendered now, and the labels that were last sent.
 */
function sharedNamespace(
  claims: readonly Claim[],
  kept: { by: string[]; labels?: Record<string, string> },
  refuse: (claim: Claim, why: string) => void,
): Grant {
  const defining = claims.filter(({ part }) => !part.implied);
  const first = (defining[0] ?? claims[0]) as Claim;
  const names = { sharers: claims.map(bundleOf).sort(), definedBy: [...defining.map(bundleOf), ...kept.by].sort() };
  if (names.definedBy.length <= 1) return { ...first, ...names };

  const merged = (field: 'labels' | 'annotations'): Record<string, string> => {
    const values = new Map<string, { value: string; from: string }>();
    for (const claim of defining) {
      for (const [key, value] of Object.entries(claim.part.object.metadata[field] ?? {})) {
        const earlier = values.get(key);
        if (!earlier) values.set(key, { value, from: bundleOf(claim) });
        else if (earlier.value !== value)
          refuse(claim, `has another value for ${key} from the FleetBundle ${earlier.from}`);
      }
    }
    return Object.fromEntries([...values].map(([key, { value }]) => [key, value]));
  };
  const labels = { ...(kept.by.length > 0 && kept.labels), ...merged('labels') };
  const metadata = { ...first.part.object.metadata, labels, annotations: merged('annotations') };
  const object: Manifest = { ...first.part.object, metadata };
  return { course: first.course, part: { ...first.part, object }, ...names };
}
