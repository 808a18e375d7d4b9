import assert from 'node:assert/strict';
import { Engine } from './engine.js';
import { changesSince, machineState } from './machine-state.js';
import { OwnEngine } from './own-engine.js';
import { USES_OWN_ENGINE } from './requirements.js';

/** For a hook or a test that may have to fetch programs or build images. */
export const COLD = 1_800_000;

/** Gives a suite a Docker engine. Unless that is the user's, the suite fails if it leaves a trace on this machine. */
export function useEngine() {
  const engine = USES_OWN_ENGINE ? new OwnEngine() : new Engine();
  const before = machineState();
  globalThis.showProgress = true;
  beforeAll(() => engine.start(), COLD);
  globalThis.afterSuite.push(async () => {
    await engine.stop();
    if (!USES_OWN_ENGINE) assert.deepEqual(changesSince(before), []);
  });
  return engine;
}
