import type { KubeObject } from '../platform/kube/object.js';
import type { Context } from './context.js';
import type { Result } from './function.js';

/**
 * One part of a pipeline. Each handler gets the object with the status that earlier steps have set, and `ctx.get`
 * shows what they applied. A step that returns `requeue` or `skip`, or throws, ends the run: later steps keep
 * their children and their status.
 */
export interface Step<T extends KubeObject = KubeObject, Owned extends string = string> {
  /**
   * One CamelCase word, the type of its condition. Unless the step sets that itself, it is `True` when the step is
   * complete, and `False` with the reason `Waiting`, `Disabled`, `TornDown` or that of its failure.
   */
  name: string;
  /** Whether the step is wanted. When that turns false, `finalize` runs and the step's children are deleted. */
  when?(object: T, ctx: Context<T, Owned>): boolean | Promise<boolean>;
  /**
   * Returns a JSON value, which may hold a Secret's data. `reconcile` is skipped if that value, the step's children,
   * what it read of watched kinds, and the code are all unchanged since its last complete run.
   * Skipping only saves work: `reconcile` must be safe to call at any time.
   */
  inputs?(object: T, ctx: Context<T, Owned>): unknown;
  reconcile(object: T, ctx: Context<T, Owned>): Result | Promise<Result>;
  /**
   * Undoes what deleting the step's children does not. When the object is deleted, the steps are finalized in
   * reverse order, and a `finalize` that has completed is not called again. It may run although `reconcile` never did.
   */
  finalize?(object: T, ctx: Context<T, Owned>): Result | Promise<Result>;
}
