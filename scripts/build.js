// Compiles into dist/, and removes output whose source is gone. Built-in functions are found by listing their folder,
// so a leftover would still run.
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, rmSync } from 'node:fs';

const tsc = (project) =>
  spawnSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', project], { stdio: 'inherit' }).status ?? 1;
// The page runs in a browser, so it has other types. It is only checked here, and bundle.js compiles it.
const status = tsc('.') || tsc('ui');

for (const file of existsSync('dist') ? readdirSync('dist', { recursive: true }) : []) {
  const source = file.replace(/\.(d\.ts|js)$/, '.ts');
  if (source !== file && !file.startsWith('bundle') && !existsSync(source)) rmSync(`dist/${file}`);
}
if (status === 0) {
  chmodSync('dist/src/cli/main.js', 0o755);
  await import('./capabilities.js');
  await import('./bundle.js');
}
process.exitCode = status;
