import { execFile, type ExecFileException } from 'node:child_process';
import { promisify } from 'node:util';
import { MIB } from '../../platform/kube/limits.js';
import { clip } from '../../platform/text/text.js';

const LARGEST_OUTPUT = 64 * MIB;

export class MissingProgram extends Error {
  override name = 'MissingProgram';
}

/** Runs one of the user's own programs from PATH, without a shell, and gives its standard output. */
export async function outputOf(program: string, args: readonly string[], cwd?: string): Promise<Buffer> {
  const running = promisify(execFile)(program, args, { cwd, encoding: 'buffer', maxBuffer: LARGEST_OUTPUT });
  running.child.stdin?.on('error', () => undefined).end();
  try {
    return (await running).stdout;
  } catch (cause) {
    const { code, signal, stderr = '' } = cause as Omit<ExecFileException, 'stderr'> & { stderr?: Buffer };
    if (code === 'ENOENT') throw new MissingProgram(`${program} is not on PATH: install it`, { cause });
    const reason =
      code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER'
        ? `it printed more than ${LARGEST_OUTPUT / MIB} MiB`
        : clip(stderr.toString().trim(), 2000) || `it ended with ${code ?? signal}`;
    throw new Error(`${program} failed: ${reason}`, { cause });
  }
}
