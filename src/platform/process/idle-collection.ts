import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const INTERVAL = 5000;
/** The process is at rest while its event loop is busy for less than this part of the time. */
const AT_REST = 0.15;
/** The growth of the heap since the last collection, in bytes, that is worth another. */
const WORTHWHILE = 2 ** 25;

/**
 * Collects garbage whenever the process has come to rest after a burst. V8 would keep up to three times the live data
 * until the heap is full, and then collect it in the middle of the next burst.
 */
export function collectWhenIdle(): void {
  let [utilization, live] = [performance.eventLoopUtilization(), getHeapStatistics().used_heap_size];
  setInterval(() => {
    const busy = performance.eventLoopUtilization(utilization).utilization;
    if (busy < AT_REST && getHeapStatistics().used_heap_size > live + Math.max(WORTHWHILE, live / 3)) {
      setFlagsFromString('--expose-gc');
      (runInNewContext('gc') as () => void)();
      live = getHeapStatistics().used_heap_size;
    }
    utilization = performance.eventLoopUtilization();
  }, INTERVAL).unref();
}
