// Renders a chart with `helm template`, which needs no cluster.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../platform/errors.js';
import { type Located, manifestsIn } from '../../platform/kube/manifest-files.js';
import { isObject } from '../../platform/text/json-pointer.js';
import { readYaml } from '../../platform/yaml/read-yaml.js';
import { yamlOf } from '../yaml.js';
import type { Chart } from './bundle-spec.js';
import { isUrl, pathFrom } from './files.js';
import { outputOf } from './programs.js';

const EXACT_VERSION = /^v?\d+\.\d+\.\d+([-+][0-9A-Za-z.+-]+)?$/;
/** Some releases of helm print these lines before the objects of a chart from a registry. */
const PULL_REPORT = /^((Pulled|Digest): .*\n)+/;

/** The arguments that tell helm where the chart is. They come last. */
async function locate({ chart, repo, version }: Chart, bundleFile: string): Promise<string[]> {
  if (repo !== undefined || chart.startsWith('oci://')) {
    if (!EXACT_VERSION.test(version ?? ''))
      throw new Error('give an exact version, such as 1.2.3, so that the same file always gives the same objects');
    if (repo?.startsWith('oci://')) return [`--version=${version}`, '--', `${repo.replace(/\/$/, '')}/${chart}`];
    return [`--version=${version}`, ...(repo === undefined ? [] : [`--repo=${repo}`]), '--', chart];
  }
  let place = chart;
  try {
    if (!isUrl(chart)) place = resolve(pathFrom(bundleFile, chart));
  } catch (cause) {
    throw new Error(`${messageOf(cause)}. For a chart in a repository, give repo and version`, { cause });
  }
  if (version !== undefined) {
    // helm ignores --version for such a chart.
    const [about] = readYaml(await outputOf('helm', ['show', 'chart', '--', place]), { asText: true });
    const found = isObject(about?.value) ? about.value.version : undefined;
    if (found !== version) throw new Error(`the chart has version ${String(found)}: change version, or leave it out`);
  }
  return ['--', place];
}

/** Files are copied, because helm would split a path at its commas. */
async function writeValues({ values }: Chart, bundleFile: string, folder: string): Promise<string[]> {
  const flags: string[] = [];
  for (const [index, each] of [values ?? []].flat().entries()) {
    if (typeof each !== 'string' && !isObject(each))
      throw new Error('values must be a map, the path of a file, or a list of those');
    const name = `${index}-${typeof each === 'string' ? basename(each).replace(/[^\w.-]/g, '_') : 'values'}`;
    const text = typeof each === 'string' ? await readFile(pathFrom(bundleFile, each)) : yamlOf(each);
    await writeFile(join(folder, name), text);
    flags.push(`--values=${name}`);
  }
  return flags;
}

/** Renders the chart twice, in different seconds, so that a random value or the time shows as a difference. */
export async function renderTwice(
  chart: Chart,
  bundleName: string,
  bundleFile: string,
): Promise<[Located[], Located[]]> {
  // In an empty folder, helm cannot take a local folder for the chart of a repository.
  const folder = await mkdtemp(join(tmpdir(), 'clusterbus-pack-'));
  try {
    const args = [
      ...['template', `--name-template=${chart.releaseName ?? bundleName.slice(0, 53).replace(/[-.]+$/, '')}`],
      ...[`--namespace=${chart.namespace}`, '--include-crds'],
      ...(chart.kubeVersion === undefined ? [] : [`--kube-version=${chart.kubeVersion}`]),
      ...chart.apiVersions.map((each) => `--api-versions=${each}`),
      ...(await writeValues(chart, bundleFile, folder)),
      ...(await locate(chart, bundleFile)),
    ];
    const renderOnce = async (): Promise<Located[]> => {
      const output = (await outputOf('helm', args, folder)).toString().replace(PULL_REPORT, '');
      // Many charts write a label twice, which helm install accepts.
      return manifestsIn("helm's output", output, { lastKeyWins: true });
    };
    const first = await renderOnce();
    await sleep(1000 - (Date.now() % 1000));
    return [first, await renderOnce()];
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
