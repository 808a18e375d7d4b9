import { z } from 'zod';
import type { KindName } from '../platform/kube/kind-name.js';
import type { Condition, KubeObject } from '../platform/kube/object.js';
import { checked } from './checked.js';

/** An object of a kind that has no schema here. */
export interface UntypedObject extends KubeObject {
  [field: string]: unknown;
}

export interface PrinterColumn {
  name: string;
  type: 'string' | 'integer' | 'number' | 'boolean' | 'date';
  jsonPath: string;
  description?: string;
  priority?: number;
}

/** Apart from `apiVersion` and `kind`, these matter only for a kind with a `spec` schema, which gets a CRD. */
interface KindOptions<ApiVersion extends string = string, Name extends string = string> extends KindName {
  readonly apiVersion: ApiVersion;
  readonly kind: Name;
  /** Default: the lower-case kind, made plural by the rules of English. */
  readonly plural?: string;
  /** Default: `Namespaced`. */
  readonly scope?: 'Namespaced' | 'Cluster';
  readonly description?: string;
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
  readonly columns?: readonly PrinterColumn[];
}

/** What `kindId` returns, as a type: `'Secret'`, `'Deployment.apps'`, or `string` if the compiler cannot tell. */
export type KindId<ApiVersion extends string, Name extends string> = string extends ApiVersion | Name
  ? string
  : ApiVersion extends `${infer Group}/${string}`
    ? `${Name}.${Group}`
    : Name;

export interface Kind<T extends KubeObject = UntypedObject, Id extends string = string> extends KindOptions {
  /** `false`: the schemas give types alone. No CRD is made, and nothing is checked against them. */
  readonly crd?: boolean;
  readonly spec?: z.ZodType;
  /** Without `conditions`, which every kind with a CRD gets. */
  readonly status?: z.ZodObject;
  /** Never set. It carries the type of the kind's objects. */
  readonly object?: T;
  /**
   * Never set. It carries the kind's id, by which the compiler knows what is in `owns`. The id is an optional key and
   * not a value, so that a variable that holds one kind can still be given another.
   */
  readonly ids?: { [Key in Id | '']?: true };
}

/** The type of a kind's objects: `ObjectOf<typeof MemberCluster>`. */
export type ObjectOf<K> = K extends Kind<infer T> ? T : never;

export type IdOf<K> = K extends Kind<KubeObject, infer Id> ? Id : never;

export interface TypedObject<Spec, Status> extends KubeObject {
  spec: Spec;
  status?: Partial<Status> & { conditions?: Condition[] };
}

const schema = z.custom<z.ZodType>((value) => value instanceof z.ZodType, 'must be a zod schema').optional();

export const kindSchema = z.strictObject(
  {
    apiVersion: z.string().regex(/^([a-z0-9.-]+\/([a-z0-9-]+|\*)|v1)$/, 'must be v1, group/version or group/*'),
    kind: z.string().regex(/^[A-Za-z][A-Za-z0-9-]*$/, 'must be a kind such as ConfigMap'),
    plural: z.string().optional(),
    scope: z.enum(['Namespaced', 'Cluster']).optional(),
    description: z.string().optional(),
    shortNames: z.array(z.string()).optional(),
    categories: z.array(z.string()).optional(),
    columns: z.array(z.looseObject({ name: z.string(), type: z.string(), jsonPath: z.string() })).optional(),
    crd: z.boolean().optional(),
    spec: schema,
    status: schema,
  },
  {
    error: ({ code }) =>
      code === 'invalid_type' ? 'must be a kind, such as MemberCluster or defineKind(…)' : undefined,
  },
);

/**
 * Names another project's kind, with zod schemas for types alone. Objects arrive as stored, without the schemas'
 * defaults.
 */
export function defineKind<
  Spec extends z.ZodType,
  Status extends z.ZodType<object> = z.ZodType<object, object>,
  ApiVersion extends string = string,
  Name extends string = string,
>(
  options: KindOptions<ApiVersion, Name> & { spec: Spec; status?: Status; crd: false },
): Kind<TypedObject<z.input<Spec>, z.input<Status>>, KindId<ApiVersion, Name>>;
/** Names a kind. With zod schemas it also gives its objects' types, and a CRD. */
export function defineKind<
  Spec extends z.ZodType,
  Status extends z.ZodType<object> = z.ZodType<object>,
  ApiVersion extends string = string,
  Name extends string = string,
>(
  options: KindOptions<ApiVersion, Name> & { spec: Spec; status?: Status; crd?: true },
): Kind<TypedObject<z.output<Spec>, z.output<Status>>, KindId<ApiVersion, Name>>;
/** Names a kind that exists already. Its objects have the type `T`, which nothing checks, or else no type. */
export function defineKind<
  T extends KubeObject = UntypedObject,
  ApiVersion extends string = string,
  Name extends string = string,
>(options: KindOptions<ApiVersion, Name>): Kind<T, KindId<ApiVersion, Name>>;
export function defineKind(options: KindOptions): Kind<KubeObject> {
  return checked('defineKind', kindSchema, options);
}
