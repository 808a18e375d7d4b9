// With `--profile`, each role loads this first. On SIGUSR2 it writes the CPU profile of the part that has just ended,
// and begins the next. The driver has put that part's name in the file `PROFILE_PART`.
import { readFileSync, writeFileSync } from 'node:fs';
import { Session } from 'node:inspector';

const { PROFILE_PREFIX = '', PROFILE_PART = '' } = process.env;
const session = new Session();
session.connect();
session.post('Profiler.enable');
session.post('Profiler.start');

function save(suffix: string): void {
  // A session in the same thread calls back at once, so this works while the process exits.
  session.post('Profiler.stop', (error, result) => {
    if (error) throw error;
    writeFileSync(`${PROFILE_PREFIX}${suffix}.cpuprofile`, JSON.stringify(result.profile));
  });
}

process.on('SIGUSR2', () => {
  save(`-${readFileSync(PROFILE_PART, 'utf8')}`);
  session.post('Profiler.start');
});
process.on('exit', () => save(''));
