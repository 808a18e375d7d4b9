// Written by "clusterbus types" from CRDs. Do not edit it: run that command again.
import { defineKind, type KubeObject } from "clusterbus";

/** Eight arms, née Polypus. */
export type Octopus = {
  apiVersion: "sea.example.com/v1";
  kind: "Octopus";
  metadata: KubeObject["metadata"];
  spec: {
    anything?: unknown;
    /** \@ts-expect-error */
    arms: number;
    den?: string | null;
    depth?: number | string;
    empty?: {
      [field: string]: never;
    };
    moods?: ("calm" | "in\"ky")[];
    /**
     * Feeds at *\/5 * * * *.
     * \@ts-expect-error
     */
    name: string;
    tags?: {
      [field: string]: string;
    };
    toy?: {
      apiVersion: string;
      kind: string;
      metadata?: Partial<KubeObject["metadata"]> & { [field: string]: unknown };
      [field: string]: unknown;
    };
    "x-ray\"; code()"?: boolean;
  };
  status?: {
    fedAt?: string;
  };
};
export const Octopus = defineKind<Octopus, "sea.example.com/v1", "Octopus">({
  apiVersion: "sea.example.com/v1",
  kind: "Octopus",
  plural: "octopi",
  scope: "Cluster",
});

export type OctopusV1beta1 = {
  apiVersion: "sea.example.com/v1beta1";
  kind: "Octopus";
  metadata: KubeObject["metadata"];
  [field: string]: unknown;
};
export const OctopusV1beta1 = defineKind<OctopusV1beta1, "sea.example.com/v1beta1", "Octopus">({
  apiVersion: "sea.example.com/v1beta1",
  kind: "Octopus",
  plural: "octopi",
  scope: "Cluster",
});
