// A template as it is written, as it is once it has been checked, and as one member gets it.
import type { DeliveryRules, Expression, FleetBundle, Manifest } from 'clusterbus';

export type Template = FleetBundle['spec']['template'];
export type Rule = Template['rules'][number];
export type Operation = NonNullable<Rule['patch']>[number];

/** One object of a template, before any rule. */
export interface Source {
  object: Manifest;
  bytes: number;
  /** Its place in the template, such as `manifests[2]`. */
  where: string;
  /** Its index in `manifests`. */
  manifest?: number;
  /** For an entry of `secrets`: the hub's Secret. */
  secret?: DeliveryRules['secret'];
}

export interface TargetedSource extends Source {
  /** The indexes of the rules that target it. */
  rules: readonly number[];
}

export interface LoadedTemplate {
  /** Each kind that any member may get, such as `Deployment.apps`. */
  readonly kinds: string[];
  readonly digest: string;
  readonly template: Template;
  readonly sources: readonly TargetedSource[];
  /** The expressions of the patches, by their text. */
  readonly expressions: ReadonlyMap<string, Expression>;
}

export interface RenderedObject {
  readonly object: Manifest;
  readonly stage: number;
  readonly rules: Pick<DeliveryRules, 'keep' | 'drift' | 'secret'> & {
    recreate?: boolean;
    health: NonNullable<DeliveryRules['health']>;
  };
  /** A Namespace that is only there because objects are in it. */
  readonly implied?: true;
}

/** Frozen throughout. The objects are in the order of their stages, and within a stage in that of the template. */
export interface Rendered {
  readonly objects: readonly RenderedObject[];
}
