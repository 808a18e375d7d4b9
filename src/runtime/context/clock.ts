import { readFileSync } from 'node:fs';
import type { Settings } from '../../platform/process/settings.js';

/** The time for functions, in milliseconds since 1970. A test moves it by writing an offset to its clock file. */
export function functionTime({ testClock }: Pick<Settings, 'testClock'>): number {
  return Date.now() + (testClock === undefined ? 0 : Number(readFileSync(testClock, 'utf8')));
}
