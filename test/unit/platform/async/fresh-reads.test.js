import fc from 'fast-check';
import { FreshReads } from '../../../../dist/src/platform/async/fresh-reads.js';
import { holdsAsync } from '../../../support/properties.js';

test('each caller gets a read that began after it asked, and one read runs at a time, even after a failure', () =>
  holdsAsync(100, fc.scheduler(), fc.array(fc.boolean(), { maxLength: 12 }), async (scheduler, failing) => {
    const reads = new FreshReads();
    let [asked, running, most] = [0, 0, 0];
    const read = async () => {
      const seen = asked;
      most = Math.max(most, ++running);
      await scheduler.schedule(Promise.resolve());
      running--;
      if (failing[seen]) throw Object.assign(new Error('failed'), { seen });
      return seen;
    };
    const callers = failing.map(async () => {
      await scheduler.schedule(Promise.resolve());
      const own = ++asked;
      return (await reads.get('key', read).catch(({ seen }) => seen)) >= own;
    });
    expect(await scheduler.waitFor(Promise.all(callers))).not.toContain(false);
    expect(most).toBeLessThan(2);
  }));
