import { TestEnvironment } from 'jest-environment-node';

/**
 * Gives the support code two lists of functions. Those in `globalThis.failureReports` return logs to print when a test
 * fails. Those in `globalThis.afterSuite` run after the suite's last hook. A suite that takes minutes sets
 * `globalThis.showProgress`, to have each result printed at once.
 */
export default class extends TestEnvironment {
  async setup() {
    await super.setup();
    this.global.failureReports = [];
    this.global.afterSuite = [];
  }

  async teardown() {
    for (const action of this.global.afterSuite) await action();
    await super.teardown();
  }

  handleTestEvent({ name, test, error }) {
    if (this.global.showProgress) {
      if (name === 'test_fn_success') process.stderr.write(`Passed: ${test.name}\n`);
      if (name.endsWith('_failure')) process.stderr.write(`Failed: ${test?.name ?? 'a hook'}\n${error?.message}\n`);
    }
    if (name !== 'test_fn_failure' && name !== 'hook_failure') return;
    const reports = this.global.failureReports.map((report) => report()).filter(Boolean);
    if (reports.length > 0)
      process.stderr.write(`\nLogs at the failure of "${test?.name ?? 'a hook'}"\n${reports.join('\n')}\n`);
  }
}
