// Runs the real helm on the chart, with no configuration or cache but that in `dir`.
import { join } from 'node:path';
import { documentsIn } from './agents.js';
import { cleanEnv, launch, resultOf } from './command.js';
import { succeeds } from './install.js';
import { tool } from './tools.js';

export const CHART = 'infra/chart';

export const helmEnv = (dir) => ({
  HELM_CACHE_HOME: join(dir, 'helm'),
  HELM_CONFIG_HOME: join(dir, 'helm'),
  HELM_DATA_HOME: join(dir, 'helm'),
  KUBECACHEDIR: join(dir, 'helm'),
  KUBECONFIG: join(dir, 'no-cluster'),
});

/** Gives `helm(args, values)`, which resolves to `{ code, stdout, stderr }`, and `helm.render(values)`. */
export async function openHelm(name, dir, env) {
  const program = await tool(name, 'helm');
  const helm = (args, values) =>
    resultOf(
      launch(program, ['--namespace', 'clusterbus-system', ...args, ...(values ? ['--values', '-'] : [])], {
        env: { ...cleanEnv(), ...helmEnv(dir), ...env },
        input: values && JSON.stringify(values),
      }),
    );
  const render = async (values) => documentsIn(await succeeds(helm(['template', CHART], values))).filter(Boolean);
  return Object.assign(helm, { render });
}
