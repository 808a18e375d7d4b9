// Each write of `ctx` has a form that takes the kind first, so that the compiler can check its fields. These turn that
// form into the other one.
import { kindId, type KindName } from '../../platform/kube/kind-name.js';

/** A kind has no `metadata`, and what follows it has. */
const startsWithKind = ([first, second]: unknown[]): boolean =>
  typeof first === 'object' && first !== null && !('metadata' in first) && typeof second === 'object';

/** An object that says which kind it is must agree, or the write would go to another object of the same name. */
function ofKind({ apiVersion, kind }: KindName, object: Partial<KindName> | null): object {
  const stated = kindId({ apiVersion: object?.apiVersion ?? apiVersion, kind: object?.kind ?? kind });
  const wanted = kindId({ apiVersion, kind });
  if (stated !== wanted) throw new TypeError(`the call names the kind ${wanted}, but its object is a ${stated}`);
  return { ...object, apiVersion, kind };
}

/** Lets `write(object, …rest)` also be called as `write(kind, object, …rest)`. `R` is what its overloads promise. */
export function kindFirst(write: (...args: never[]) => Promise<unknown>): <R>(...args: unknown[]) => Promise<R> {
  return (...args) => {
    const [kind, object, ...rest] = args as [KindName, object, ...unknown[]];
    const untyped = startsWithKind(args) ? [ofKind(kind, object), ...rest] : args;
    return write(...(untyped as never[])) as never;
  };
}
