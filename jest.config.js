// Tests are plain ES modules that import the built package, so they exercise what users get.
const shared = {
  rootDir: import.meta.dirname,
  transform: {},
  testEnvironment: '<rootDir>/test/support/environment.js',
  roots: ['<rootDir>/test'],
  // Globals are slow to reach in the sandbox. Without this, making the keys of one bus takes 3 s.
  sandboxInjectedGlobals: ['Math', 'Float64Array'],
};

const withServers = {
  ...shared,
  globalSetup: '<rootDir>/test/support/setup.js',
  globalTeardown: '<rootDir>/test/support/teardown.js',
};

const UNIT = '/test/unit/.*\\.test\\.js$';
const SLOW = '\\.slow\\.test\\.js$';
// These hold the roles to deadlines or to short leases, so no other suite may take the processor from them.
const ALONE = '/(deadlines|chaos)\\.slow\\.test\\.js$';
// This checks the benchmarks, and not the product. It takes too long for CI.
const BENCH = '/bench\\.slow\\.test\\.js$';
// These start a Docker engine and nodes. Each takes the whole machine.
const CONTAINERS = '/test/e2e/containers/.*\\.test\\.js$';

export default {
  // The suites run real servers, so more at a time would overload a small machine. The quick ones spend a third of
  // their time waiting, so `npm test` runs three at a time.
  maxWorkers: 2,
  // Any process is over this limit, so each suite gets a new one, and none can depend on which ran before it.
  workerIdleMemoryLimit: '1MB',
  testSequencer: `${import.meta.dirname}/test/support/sequencer.js`,
  testTimeout: 90_000,
  projects: [
    { ...shared, displayName: 'unit', testRegex: UNIT },
    {
      ...withServers,
      displayName: 'quick',
      testRegex: '\\.test\\.js$',
      testPathIgnorePatterns: [UNIT, SLOW, CONTAINERS],
    },
    { ...withServers, displayName: 'slow', testRegex: SLOW, testPathIgnorePatterns: [ALONE, BENCH] },
    { ...shared, displayName: 'bench', testRegex: BENCH },
    { ...withServers, displayName: 'alone', testRegex: ALONE },
    { ...shared, displayName: 'e2e', testRegex: CONTAINERS },
  ],
};
