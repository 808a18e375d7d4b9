import { ConfigMap, defineFunction, Namespace, Secret } from 'clusterbus';
import { decide, LAG } from '../../../dist/src/model/decide.js';
import { outsideFilter } from '../../../dist/src/model/fingerprint.js';
import { versionOf } from '../../../dist/src/model/version.js';
import { demands } from '../../../dist/src/roles/watcher/watches/demand.js';
import { passes } from '../../../dist/src/sdk/filter.js';

const selector = { matchLabels: { team: 'a' } };

test('an object must pass both the selector and the namespaces', () => {
  const filter = { selector, namespaces: ['shop'] };
  expect(passes(filter, { namespace: 'shop', labels: { team: 'a' } })).toBe(true);
  expect(passes(filter, { namespace: 'shop' })).toBe(false);
  expect(passes(filter, { namespace: 'other', labels: { team: 'a' } })).toBe(false);
  expect(passes({}, {})).toBe(true);
});

test.each([
  [{ filter: { matchLabels: { team: 'a' } } }, 'filter: must be like'],
  [{ filter: { selector: { team: 'a' } } }, 'filter.selector: must be like'],
  [{ filter: { selector: { matchLabels: { team: undefined } } } }, 'filter.selector.matchLabels.team'],
  [{ filter: { selector: { matchLabels: { 'team=a': '' } } } }, "cannot be a label's key"],
  [{ filter: { selector: { matchLabels: { team: 'a,b' } } } }, "cannot be a label's value"],
  [{ filter: { selector: { matchExpressions: [{ key: 'team', operator: 'In' }] } } }, 'In needs values'],
  [{ filter: { namespaces: [] } }, 'must name a namespace'],
  [{ filter: { namespaces: ['team-*'] } }, 'not a pattern'],
  [{ on: Namespace, filter: { namespaces: ['shop'] } }, 'kubernetes.io/metadata.name'],
  [{ reads: [Secret] }, 'Secrets never travel on the bus'],
])('a definition that could select nothing, or reads Secrets, is refused: %j', (fields, message) => {
  expect(() => defineFunction({ name: 'f', on: ConfigMap, reconcile() {}, ...fields })).toThrow(message);
});

describe('an object is published whole', () => {
  const filtersOf = (id, ...specs) =>
    demands(
      specs.map((spec, index) => ({ metadata: { name: `f${index}` }, spec: { owns: [], watches: [], ...spec } })),
      [],
    ).get(id).filters;
  const filtered = { on: ConfigMap, filter: { selector } };

  test("if it passes any function's filter", () => {
    const other = { on: ConfigMap, filter: { namespaces: ['shop'] } };
    const watching = { on: Namespace, watches: [{ ...ConfigMap, whole: false }] };
    expect(filtersOf('ConfigMap', filtered, other, watching)).toEqual([filtered.filter, other.filter]);
  });

  test('whatever the filters, if another function or the contract wants its kind whole', () => {
    expect(filtersOf('ConfigMap', filtered, { on: ConfigMap })).toBeUndefined();
    expect(
      filtersOf('ConfigMap', filtered, { on: Namespace, watches: [{ ...ConfigMap, whole: true }] }),
    ).toBeUndefined();
    expect(filtersOf('Namespace', { on: Namespace, filter: { selector } })).toBeUndefined();
  });
});

describe('an object outside the filter', () => {
  const OUTSIDE = outsideFilter('same');
  const child = { kind: 'Secret', name: 'a', role: 'child', seen: versionOf({ uid: 'c', resourceVersion: '7' }) };
  const last = { version: 'code', uid: 'u', resourceVersion: '50', began: 10, outcome: 'done', dependencies: [] };
  const decideWith = ({ object, record, ...situation } = {}) =>
    decide({
      now: 100,
      recordedAt: 0,
      version: 'code',
      object: { fingerprint: OUTSIDE, watchedVersion: '100', uid: 'u', resourceVersion: '50', ...object },
      record: record && { ...last, ...record },
      observe: () => undefined,
      owned: [],
      ...situation,
    });
  const CLEAN_UP = { action: 'run', cause: 'left-filter' };

  test('causes no run, whatever asks for one', () => {
    expect(decideWith()).toEqual({ action: 'wait' });
    expect(decideWith({ runRequest: { seq: 20, cause: 'requested' } })).toEqual({ action: 'forget' });
    expect(decideWith({ record: { seen: OUTSIDE, version: 'old', wait: 1 } })).toEqual({ action: 'forget' });
  });

  test('G7: runs once if a record, the finalizer or a child shows that it was inside', () => {
    expect(decideWith({ record: { seen: 'same' } })).toMatchObject(CLEAN_UP);
    expect(decideWith({ object: { finalizing: true } })).toMatchObject(CLEAN_UP);
    expect(decideWith({ owned: [child] })).toMatchObject({ ...CLEAN_UP, changes: [child] });
  });

  test('G5: a cleanup that failed is retried after its backoff', () => {
    const record = { seen: OUTSIDE, outcome: 'failed', wait: 500 };
    expect(decideWith({ record })).toEqual({ action: 'wait', until: 500 });
    expect(decideWith({ record, now: 500 })).toMatchObject({ action: 'run', cause: 'retry' });
  });

  test('G6: children that stay behind cause no further run', () => {
    const record = { seen: OUTSIDE, dependencies: [{ ...child, role: 'pruned' }] };
    expect(decideWith({ record, owned: [child] })).toEqual({ action: 'wait' });
  });

  test('is not cleaned up while a run has seen it inside at a version that the watch has yet to show', () => {
    const decision = decideWith({ record: { seen: 'newer' }, object: { watchedVersion: '49', finalizing: true } });
    expect(decision).toEqual({ action: 'wait', until: LAG });
  });
});
