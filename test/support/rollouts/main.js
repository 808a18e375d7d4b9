// `node test/support/rollouts/main.js COUNT [FOLDER_URL]` runs that many histories, and prints the result as JSON.
import { runHistories } from './histories.js';
import { Violation } from './oracle.js';
import { loadRollout } from './world.js';

const [count, folder] = process.argv.slice(2);
try {
  console.log(JSON.stringify({ seen: runHistories(await loadRollout(folder), Number(count)) }));
} catch (error) {
  if (!(error instanceof Violation)) throw error;
  console.log(JSON.stringify({ violation: { rule: error.rule, message: error.message } }));
}
