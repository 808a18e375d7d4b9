// The built-in kinds have the types of their JSON.
import type { Deployment, Job, LimitRange, Manifest, NetworkPolicy, Node, Pod, Role, Service } from 'clusterbus';

declare const deployment: Deployment;
declare const job: Job;
declare const limits: LimitRange;
declare const node: Node;
declare const pod: Pod;
declare const policy: NetworkPolicy;
declare const role: Role;
declare const service: Service;

/** Compiles only if the two types are the same, so `any` does not pass. */
declare function same<Expected>(): <Actual>(
  actual: Actual,
  ...proof: (<X>() => X extends Actual ? 1 : 2) extends <X>() => X extends Expected ? 1 : 2 ? [] : [never]
) => void;

// @ts-expect-error the check itself can fail
same<string>()(JSON.parse(''));

same<'Deployment'>()(deployment.kind);
same<string>()(deployment.metadata.uid);
same<number | undefined>()(deployment.spec.replicas);
same<string | undefined>()(job.status?.startTime);
same<string | undefined>()(deployment.spec.template.metadata?.creationTimestamp);
same<string | null | undefined>()(pod.status?.conditions?.[0].lastProbeTime);
same<string | undefined>()(node.status?.capacity?.cpu);
same<string | number | undefined>()(service.spec.ports?.[0].targetPort);
same<string | undefined>()(limits.spec.limits[0].default?.cpu);
same<string | undefined>()(policy.spec.ingress?.[0].from?.[0].ipBlock?.cidr);
same<string[] | undefined>()(role.rules?.[0].verbs);

// @ts-expect-error the client's name for `from`
void policy.spec.ingress?.[0]._from;
// @ts-expect-error the client's name for `default`
void limits.spec.limits[0]._default;
// @ts-expect-error a role without rules has null
role.rules satisfies object[] | undefined;

// An object can be sent to a member as it is.
export const manifest: Manifest = deployment;
