import Sequencer from '@jest/test-sequencer';

/** The suites that take longest, longest first. */
const LONGEST = ['package.slow', 'control-plane.slow', 'install.slow', 'dev-fleet.slow'];

/**
 * Starts the longest suites first, so that no processor is idle while the last one ends. Jest does that by itself only
 * where it has the times of an earlier run, which a new machine does not.
 */
export default class extends Sequencer {
  sort(tests) {
    const rank = ({ path }) => [...LONGEST.map((name) => path.includes(`/${name}.`)), true].indexOf(true);
    return super.sort(tests).sort((a, b) => rank(a) - rank(b));
  }
}
