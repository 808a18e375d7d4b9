import type { KubeObject } from '../platform/kube/object.js';
import type { LabelSelector } from '../platform/kube/selector.js';
import type { Kind } from './kind.js';

export interface MemberListOptions {
  /** Default: all namespaces. */
  namespace?: string;
  selector?: LabelSelector;
  /** Such as `status.phase=Running`. */
  fieldSelector?: string;
  /** Reads only each object's `apiVersion`, `kind` and `metadata`. */
  metadataOnly?: boolean;
}

/**
 * Reads a member's objects of the kinds in `reads`, through its courier or agent. They come without `managedFields`.
 * A change on the member causes no run, so give the function an `every`. A read that fails throws an `ApiError`.
 */
export interface MemberReader {
  /** `undefined` if there is no such object. A namespaced kind needs `namespace`. */
  get<O extends KubeObject>(kind: Kind<O>, name: string, options?: { namespace?: string }): Promise<O | undefined>;
  list<O extends KubeObject>(kind: Kind<O>, options?: MemberListOptions): Promise<O[]>;
}
