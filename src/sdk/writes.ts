// The types by which the compiler checks a write that names its kind first, as `ctx.apply(Deployment, …)` does.
import type { KubeObject, Metadata } from '../platform/kube/object.js';
import type { Kind, ObjectOf } from './kind.js';

/** Every field is optional, as in client-go's apply configurations: defaults or other writers may supply the rest. */
type Optional<Value> = Value extends readonly (infer Item)[]
  ? readonly Optional<Item>[]
  : Value extends object
    ? { [Field in keyof Value]?: Optional<Value[Field]> }
    : Value;

/** In a merge patch, `null` removes a field, and a list is replaced whole. */
export type MergePatch<Value> = Value extends readonly unknown[]
  ? Optional<Value>
  : Value extends object
    ? { [Field in keyof Value]?: MergePatch<Value[Field]> | null }
    : Value;

/** An object's fields without `metadata`, and without `status`, which only a write to the status can change. */
type Content<O> = { [Field in keyof O as Exclude<Field, 'metadata' | 'status'>]: O[Field] };

/** What `ctx.apply` takes for a kind's object. */
export type Body<O> = Optional<Content<O>> & { metadata: Optional<Metadata> & { name: string } };

/** What `ctx.apply` takes after the kind: `BodyOf<typeof Deployment>`. */
export type BodyOf<K> = Body<ObjectOf<K>>;

export type Patch<O> = MergePatch<Content<O> & { metadata: Metadata }>;

export type StatusPatch<O> = 'status' extends keyof O
  ? unknown extends O['status']
    ? Record<string, unknown>
    : MergePatch<NonNullable<O['status']>>
  : never;

/** An object, or only what names it. */
export interface Named {
  metadata: { name: string; namespace?: string; uid?: string };
}

// No value has these types. Their names are what the compiler's error says.
interface NoSuchField<Field> {
  noSuchField: Field;
}
interface AddToOwns<Id> {
  addToOwns: Id;
}

/** A kind that must be one of `Owned`, the ids of the kinds in a function's `owns`. */
export type OwnedKind<O extends KubeObject, Id extends string, Owned> = Kind<O, Id> &
  (string extends Owned ? unknown : [Id] extends [Owned] ? unknown : AddToOwns<Id>);

type FieldsOf<Shape> = Shape extends object ? keyof Shape : never;
type ValueAt<Shape, Field> = Shape extends object ? Shape[Field & keyof Shape] : never;
type ItemOf<Shape> = Shape extends readonly (infer Item)[] ? Item : never;

/**
 * Refuses, at any depth, a field of `Given` that `Shape` lacks. The compiler does that by itself only for an object
 * that is written out in the call, and not for one from a variable, a spread or a callback.
 */
export type KnownFields<Given, Shape> = unknown extends Shape
  ? unknown
  : Given extends readonly (infer Item)[]
    ? readonly KnownFields<Item, ItemOf<Shape>>[]
    : Given extends object
      ? {
          [Field in keyof Given]: Field extends FieldsOf<Shape>
            ? KnownFields<Given[Field], ValueAt<Shape, Field>>
            : string extends Field
              ? unknown
              : NoSuchField<Field>;
        }
      : Given;
