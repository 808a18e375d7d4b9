// Runs the command that the arguments name, and turns its result into an exit code.
import { CommanderError } from 'commander';
import { messageOf, UsageError } from '../platform/errors.js';
import { printable } from '../platform/text/text.js';
import { program } from './program.js';

// Standard output can close early, as in `clusterbus tail | head`, and most commands then exit. Those that run
// functions keep going, because printing is not their job.
process.stdout.on('error', () => {
  if (!['worker', 'serve', 'dev'].includes(program.args[0] ?? '')) process.exit(0);
});

try {
  await program.parseAsync();
  process.exitCode ??= 0;
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    process.stderr.write(`error: ${messageOf(error).split('\n').map(printable).join('\n')}\n`);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  }
}
// A user's function may have left a timer or a socket open.
process.stdout.write('', () => process.exit());
