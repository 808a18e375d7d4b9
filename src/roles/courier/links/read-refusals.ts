// Why a function cannot read a member now, from the state of the member's link.
import type { MemberCluster } from '../../../api/member-cluster.js';
import { unavailable } from '../../../delivery/reads/query.js';
import { ApiError } from '../../../platform/kube/api-error.js';
import { formatName } from '../../../platform/text/phrases.js';
import type { AgentState } from './agent-state.js';
import type { PushState } from './push-state.js';

const PAUSED = 'it is paused';

export function pushRefusal({ spec }: MemberCluster, state: PushState): ApiError | undefined {
  if (spec.paused) return unavailable(PAUSED);
  if (state.phase === 'connected') return undefined;
  if (state.phase === 'not-ready') return unavailable(`it is not Ready: ${state.health.message}`);
  return unavailable('its courier has not connected to it yet');
}

/** `level` is the `EXECUTOR_LEVEL` of the agent that has the lease. Until one has, a read waits for it. */
export function agentRefusal(cluster: MemberCluster, { health }: AgentState, level?: number): ApiError | undefined {
  if (cluster.spec.paused) return unavailable(PAUSED);
  if (health?.ready === false) return unavailable(`it is not Ready: ${health.message}`);
  if (level !== 0) return undefined;
  const command = `clusterbus join ${formatName(cluster.metadata)}`;
  return new ApiError(501, 'TooOld', `its agent is too old to read: apply the output of "${command}" to the member`);
}
