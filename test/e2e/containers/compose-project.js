import { CATALOG } from '../../../dist/src/dev/programs/catalog.js';
import { findPrograms, STACK_PROGRAMS } from '../../../dist/src/dev/programs/programs.js';
import { freePort } from '../../../dist/src/dev/servers/ports.js';
import { buildContext } from '../../support/containers/product-images.js';
import { tool } from '../../support/tools.js';

/** It differs from the file's, so that a user's own fleet and its volumes are safe. */
export const PROJECT = 'clusterbus-test';

/** Prepares a copy of the checkout for `docker compose up`, and gives a function that runs scripts in it. */
export async function composeProject(engine) {
  const ports = {};
  for (const name of ['NATS_PORT', 'HUB_PORT', 'EDGE_1_PORT', 'EDGE_2_PORT'])
    ports[name] = await freePort(Object.values(ports));
  const { shell } = engine;
  Object.assign(shell.env, ports, { COMPOSE_PROJECT_NAME: PROJECT, NATS_URL: `nats://127.0.0.1:${ports.NATS_PORT}` });
  shell.install({ kubectl: await tool('kubectl') });

  const labels = `--label com.docker.compose.project=${PROJECT} --label com.docker.compose.volume=programs`;
  await shell.sh(`docker volume create ${labels} ${PROJECT}_programs`);
  const programs = Object.entries(await findPrograms(STACK_PROGRAMS));
  const pathOf = (name) => `linux-${process.arch.replace('x64', 'amd64')}/${CATALOG[name].folder}/${name}`;
  await engine.fillVolume(`${PROJECT}_programs`, Object.fromEntries(programs.map(([name, at]) => [pathOf(name), at])));

  const cwd = await buildContext(engine);
  shell.reportOnFailure(`cd ${cwd}; docker compose ps --all; docker compose logs --tail 8`);
  return (script) => shell.sh(script, { cwd });
}
