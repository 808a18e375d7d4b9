// The states of a push link, and the events that move it between them. push-link.ts does the I/O.
import type { MemberHealth } from '../../../delivery/executor/member-health.js';
import type { Kube } from '../../../platform/kube/kube.js';

export type PushState =
  /** This courier has learnt nothing about the member, and leaves `Ready` as it is. */
  | { phase: 'unknown'; health?: undefined }
  /** There is no usable kubeconfig, or the member's API server fails its probes. */
  | { phase: 'not-ready'; health: MemberHealth }
  /** The API server answers through `kube`. Tasks are taken only in this state. */
  | { phase: 'connected'; health: MemberHealth; kube: Kube }
  /** The kubeconfig of a healthy member has changed, and the new one has not been probed yet. */
  | { phase: 'reconnecting'; health: MemberHealth };

export type PushEvent =
  /** The MemberCluster's status names no kubeconfig Secret. */
  | { type: 'no-secret-named' }
  /** The Secret that it names does not exist, or lacks the key. */
  | { type: 'kubeconfig-missing'; message: string }
  | { type: 'kubeconfig-invalid'; message: string }
  | { type: 'probed'; health: MemberHealth; kube: Kube }
  | { type: 'connection-closed' };

const notReady = (reason: string, message: string): PushState => ({
  phase: 'not-ready',
  health: { ready: false, reason, message },
});

export function nextPushState(state: PushState, event: PushEvent): PushState {
  switch (event.type) {
    case 'no-secret-named':
      // A member that never had a kubeconfig may be served by some other program, which then also writes `Ready`.
      return state.phase === 'unknown' ? state : notReady('NoKubeconfig', 'it no longer has a kubeconfig');
    case 'kubeconfig-missing':
      return notReady('NoKubeconfig', event.message);
    case 'kubeconfig-invalid':
      return notReady('InvalidKubeconfig', event.message);
    case 'probed': {
      const { health, kube } = event;
      return health.ready || health.onTrial ? { phase: 'connected', health, kube } : { phase: 'not-ready', health };
    }
    case 'connection-closed':
      // The health is kept, so that `Ready` does not flap when a kubeconfig is renewed.
      return state.phase === 'connected' ? { phase: 'reconnecting', health: state.health } : state;
  }
}
