import { waveToApprove } from '../../../../dist/src/cli/rollout/approve.js';
import { bundleName, onSameHub } from '../../../../dist/src/cli/rollout/target.js';
import { revisionToRestore } from '../../../../dist/src/cli/rollout/undo.js';
import { UsageError } from '../../../../dist/src/platform/errors.js';
import { bundleWith, entry, STATUSES } from '../../../support/bundle-statuses.js';

test('a bundle is named as in kubectl, and nothing else is a name', () => {
  const spellings = ['a.b', 'fleetbundle/a.b', 'FleetBundles a.b', 'fleetbundle.clusterbus.io/a.b'];
  for (const text of spellings) expect(bundleName(text.split(' '))).toBe('a.b');
  expect(bundleName(['fleetbundle'])).toBe('fleetbundle');
  for (const text of ['deployment/a', 'a b', 'fleetbundle/', 'A', 'a,metadata.name=b', '..'])
    expect(() => bundleName(text.split(' '))).toThrow(UsageError);
});

test('a printed command keeps the context', () => {
  expect(onSameHub('x', { context: "my hub's" })).toBe(`x --context 'my hub'\\''s'`);
});

describe('approve', () => {
  const approve = (status, flags = {}) => waveToApprove(bundleWith(STATUSES[status]), flags).approval;

  test('takes the wave that waits, and one before its turn only by name', () => {
    expect(approve('awaiting')).toBe('rest.2.abc');
    expect(approve('progressing', { wave: 'rest', revision: 2 })).toBe('rest.2.abc');
    expect(() => approve('progressing')).toThrow('"clusterbus rollout approve ingress --revision 2 --wave rest"');
  });

  test.each([
    ['awaiting', { revision: 1 }, 'is 2, not 1'],
    ['awaiting', { wave: 'reset' }, 'no wave "reset", only canary, rest'],
    ['awaiting', { wave: 'canary' }, 'has begun already'],
    ['halted', {}, 'has failed'],
    ['complete', {}, 'has passed all its waves'],
  ])('approves nothing of a rollout that is %s with %j', (status, flags, message) => {
    expect(() => approve(status, flags)).toThrow(message);
  });
});

describe('undo', () => {
  const history = [entry(1, 'a', 'Complete'), entry(2, 'b', 'Complete'), entry(3, 'c', 'RolledBack')];
  const restore = (status, newest, flags = {}) => {
    const all = { ...STATUSES[status], revision: 4, history: [...history, newest] };
    return revisionToRestore(bundleWith({ ...all, stableRevision: 2, stableDigest: 'b'.repeat(16) }), flags);
  };

  test('goes to the last other template that passed all waves', () => {
    expect(restore('halted', entry(4, 'd', 'Halted'))).toBe(2);
    expect(restore('complete', entry(4, 'b', 'Complete'))).toBe(1);
  });

  test('finds a stable revision that has left the history', () => {
    const status = { ...STATUSES.halted, stableDigest: 'a'.repeat(16), history: [entry(2, 'b', 'Halted')] };
    expect(revisionToRestore(bundleWith(status), {})).toBe(1);
  });

  test('to the present template does nothing, unless that has failed', () => {
    expect(restore('complete', entry(4, 'b', 'Complete'), { toRevision: 2 })).toBeUndefined();
    expect(restore('halted', entry(4, 'd', 'Halted'), { toRevision: 4 })).toBe(4);
  });

  test('refuses an unknown revision, and a bundle that never had another good one', () => {
    expect(() => restore('halted', entry(4, 'd'), { toRevision: 9 })).toThrow('no revision 9');
    const first = { ...STATUSES.halted, stableRevision: undefined, history: [entry(1, 'a', 'Halted'), entry(2, 'b')] };
    expect(() => revisionToRestore(bundleWith(first), {})).toThrow('choose one with --to');
  });
});
