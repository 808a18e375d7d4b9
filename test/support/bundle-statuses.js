// FleetBundles with a status as the function would write it, for tests of what the commands make of one.
const NONE = { members: 0, healthy: 0, progressing: 0, waiting: 0, failed: 0, offline: 0 };

export const wave = (name, phase, counts, more) => ({
  name,
  phase,
  ...NONE,
  ...counts,
  members: Object.values(counts).reduce((sum, count) => sum + count, 0),
  ...more,
});

/** `holds` is the one of Ready, Reconciling and Stalled that is True. */
export const conditions = (holds, reason, message = `It is ${reason}.`) =>
  ['Ready', 'Reconciling', 'Stalled'].map((type) => ({
    type,
    status: type === holds ? 'True' : 'False',
    reason,
    message,
    lastTransitionTime: '2026-01-01T00:00:00Z',
  }));

export const entry = (revision, digest, outcome) => ({
  revision,
  digest: digest.repeat(16),
  startedAt: '2026-01-01T00:00:00Z',
  outcome,
});

const passed = wave('canary', 'Passed', { healthy: 1 });
const second = { observedGeneration: 2, revision: 2, stableRevision: 1, ...NONE, members: 3, held: 0 };

/** Statuses of the second revision, by where its rollout stands. */
export const STATUSES = {
  complete: {
    ...second,
    stableRevision: 2,
    phase: 'Complete',
    healthy: 3,
    waves: [passed, wave('rest', 'Passed', { healthy: 2 })],
    conditions: conditions('Ready', 'Complete'),
  },
  progressing: {
    ...second,
    phase: 'Progressing',
    waves: [
      wave('canary', 'Progressing', { progressing: 1 }),
      wave('rest', 'Pending', { waiting: 2 }, { approval: 'rest.2.abc' }),
    ],
    conditions: conditions('Reconciling', 'Progressing'),
  },
  awaiting: {
    ...second,
    phase: 'AwaitingApproval',
    waves: [passed, wave('rest', 'AwaitingApproval', { waiting: 2 }, { approval: 'rest.2.abc' })],
    conditions: conditions('Reconciling', 'AwaitingApproval'),
  },
  soaking: {
    ...second,
    phase: 'Progressing',
    waves: [wave('canary', 'Soaking', { healthy: 1 }, { soakUntil: '2099-01-01T00:00:00.000Z' })],
    conditions: conditions('Reconciling', 'Soaking'),
  },
  paused: { ...second, phase: 'Paused', waves: [passed], conditions: conditions('Reconciling', 'Paused') },
  halted: {
    ...second,
    phase: 'Halted',
    failed: 1,
    waves: [wave('canary', 'Failed', { failed: 1 })],
    failures: [{ cluster: 'fleet/a', message: 'no image\u001b[2J\nerror: forged' }],
    conditions: conditions('Stalled', 'Halted'),
  },
  rolledBack: {
    ...second,
    phase: 'RolledBack',
    healthy: 3,
    waves: [wave('canary', 'Failed', { healthy: 1 })],
    conditions: conditions('Stalled', 'RolledBack'),
  },
  invalid: { ...second, phase: 'Complete', healthy: 3, conditions: conditions('Stalled', 'InvalidTemplate') },
};

export const bundleWith = (status, metadata) => ({
  apiVersion: 'clusterbus.io/v1alpha1',
  kind: 'FleetBundle',
  metadata: { name: 'ingress', uid: 'u1', generation: 2, ...metadata },
  spec: { clusterNamespaces: ['fleet'], rollout: { paused: false } },
  status,
});
