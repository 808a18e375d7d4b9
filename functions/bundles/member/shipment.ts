// Turns what the bundles are granted into the arguments of one `ctx.send`.
import type { DeliveryRules, Manifest, Reference } from 'clusterbus';
import { BoundedCache } from '../render/bounded-cache.js';
import { identityOf, kindIdOf } from '../render/kinds.js';
import type { Claims, Grant } from './claims.js';
import type { Course } from './course.js';
import { markerOf, type Note } from './holdings.js';

interface Handling {
  /** The bundles whose state depends on the object. */
  bundles: readonly string[];
  adopt: boolean;
  note: string;
  stage: number;
  rules?: DeliveryRules;
}

export interface Shipment {
  objects: readonly Manifest[];
  adopt: (object: Manifest) => boolean;
  note: (object: Manifest) => string | undefined;
  rules: (object: Manifest) => DeliveryRules | undefined;
  stage: (object: Reference) => number;
  groups: (object: Reference) => readonly string[];
}

const noteOf = ({ bundle: { metadata } }: Course, stage: number, definedBy?: string[]): string =>
  JSON.stringify({ v: 1, bundle: metadata.name, uid: metadata.uid, stage, definedBy } satisfies Note);

function handlingOf({ course, part, sharers, definedBy }: Grant): Handling {
  const { metadata, spec } = course.bundle;
  const { recreate, ...rules } = part.rules;
  return {
    bundles: sharers ?? [metadata.name],
    adopt: spec.adopt && !part.implied,
    note: noteOf(course, part.stage, definedBy),
    stage: part.stage,
    rules: {
      ...rules,
      ...(recreate && { recreate: { limit: spec.pruneLimit } }),
      ...(kindIdOf(part.object) !== 'Namespace' && { exclusive: true }),
    },
  };
}

function build(courses: readonly Course[], { grants }: Claims): Shipment {
  const markers = courses.flatMap((course): [Manifest, Handling][] => {
    if (!course.sending) return [];
    const { name } = course.bundle.metadata;
    // An executor that is too old for bundles refuses `exclusive`, and so never records a revision that it lacks.
    const handling = { bundles: [name], adopt: true, note: noteOf(course, 0), stage: 0, rules: { exclusive: true } };
    return [[markerOf(name, course.sending.installed), handling]];
  });
  const all = [...markers, ...[...grants.values()].map((grant) => [grant.part.object, handlingOf(grant)] as const)];
  const handlings = new Map(all.map(([object, handling]) => [identityOf(object), handling]));
  const of = (object: Manifest | Reference): Handling | undefined => handlings.get(identityOf(object));
  return {
    objects: Object.freeze(all.map(([object]) => object)),
    adopt: (object) => of(object)?.adopt ?? false,
    note: (object) => of(object)?.note,
    rules: (object) => of(object)?.rules,
    stage: (object) => of(object)?.stage ?? 0,
    groups: (object) => of(object)?.bundles ?? [],
  };
}

const shipments = new BoundedCache<Shipment>(16);
const serials = new WeakMap<object, number>();
let lastSerial = 0;

function serialOf(object: object): number {
  if (!serials.has(object)) serials.set(object, ++lastSerial);
  return serials.get(object) as number;
}

/** Members that are sent the same get the very same shipment, so `ctx.send` hashes and encodes it once for all. */
export function shipmentOf(courses: readonly Course[], claims: Claims): Shipment {
  const key = JSON.stringify(
    courses.map(({ bundle: { metadata, spec }, sending }) => {
      if (!sending) return [];
      const exceptions = sending.rendered.objects.flatMap((part, index): unknown[] => {
        const grant = claims.grants.get(identityOf(part.object));
        if (grant?.course.bundle.metadata !== metadata) return [index];
        return grant.sharers ? [[index, grant.sharers, grant.definedBy, grant.part.object.metadata]] : [];
      });
      return [metadata.uid, spec.adopt, spec.pruneLimit, sending.installed, serialOf(sending.rendered), exceptions];
    }),
  );
  return shipments.get(key) ?? shipments.intern(key, build(courses, claims), 1);
}
