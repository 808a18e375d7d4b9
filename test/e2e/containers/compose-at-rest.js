// Prints how much processor the Compose fleet and its engine use at rest: node test/e2e/containers/compose-at-rest.js
import { setTimeout as sleep } from 'node:timers/promises';
import { Engine } from '../../support/containers/engine.js';
import { composeProject } from './compose-project.js';

const [SETTLE, MEASURE] = [15, 40];
const engine = new Engine();

async function cpuSeconds() {
  const stat = await engine.shell.sh('cat "$(findmnt --noheadings --types cgroup2 --output TARGET)/cpu.stat"');
  return /usage_usec (\d+)/.exec(stat)[1] / 1e6;
}

try {
  await engine.start();
  const sh = await composeProject(engine);
  await sh('docker compose build');
  const began = Date.now();
  await sh('docker compose up --detach --wait');
  console.log(`Healthy in ${Math.round((Date.now() - began) / 1000)} s`);
  await sleep(SETTLE * 1000);
  const before = await cpuSeconds();
  await sleep(MEASURE * 1000);
  console.log(`At rest: ${(((await cpuSeconds()) - before) / MEASURE).toFixed(2)} cores`);
  await sh('docker compose down --volumes');
} finally {
  await engine.stop();
}
