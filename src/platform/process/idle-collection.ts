import { Session } from 'node:inspector';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const INTERVAL = 2000;
/** The process is at rest while its event loop is busy for less than this part of the time. */
const AT_REST = 0.25;
/** A collection slows the next burst, so it waits for this many intervals of rest: changes often come in a series. */
const INTERVALS_AT_REST = 10;
/** The growth of the heap since the last collection, in bytes, that is worth another. */
const WORTHWHILE = 2 ** 26;

/** Gives the memory of a burst back once the process has come to rest. V8 would keep it, perhaps for ever. */
export function collectWhenIdle(interval = INTERVAL): void {
  // In a burst, the heap may grow to twice the live data. After a collection at rest V8 would allow much less.
  setFlagsFromString('--heap-growing-percent=100');
  // This session is within the process, and opens no port.
  const session = new Session();
  session.connect();
  const heapSize = (): number => getHeapStatistics().total_heap_size;
  let [utilization, collected, rested] = [performance.eventLoopUtilization(), heapSize(), 0];
  setInterval(() => {
    rested = performance.eventLoopUtilization(utilization).utilization < AT_REST ? rested + 1 : 0;
    utilization = performance.eventLoopUtilization();
    if (rested !== INTERVALS_AT_REST || heapSize() < collected + WORTHWHILE) return;
    session.post('HeapProfiler.collectGarbage', () => (collected = heapSize()));
  }, interval).unref();
}
