import { isAbsolute } from 'node:path';
import { allCrds, crdsOf } from '../api/crds.js';
import { defaultPropagation } from '../api/propagation.js';
import { installOf, type InstallOptions } from '../install/manifests/install.js';
import { OLDEST_KEDA } from '../install/manifests/keda.js';
import { LONGEST_CALL, longestRun } from '../install/manifests/knative.js';
import { namespaceAt } from '../install/manifests/names.js';
import { PROBE_PORT, RESERVED_VARIABLES } from '../install/manifests/pod.js';
import { UsageError } from '../platform/errors.js';
import { readSettings } from '../platform/process/settings.js';
import { quoted } from '../platform/text/phrases.js';
import { builtInsThat } from '../runtime/loading/built-ins.js';
import { busUrls } from './bus-url.js';
import { chosenFunctions } from './chosen-functions.js';
import { imageOf } from './image.js';
import { type CheckFlags, printOwnCrds } from './own-crds.js';
import { say } from './print/output.js';
import { printManifests } from './print/yaml.js';

interface Flags extends CheckFlags {
  image?: string;
  functions?: string;
  disruptionBudgets?: boolean;
  knative?: boolean;
  keda?: boolean;
  busUrl?: string;
  busTls?: boolean;
  propagate?: string[];
  env?: string[];
  crds?: boolean;
  podSecurity?: 'baseline' | 'restricted';
  defaultPropagation?: boolean;
}

export async function manifests(sources: string[], flags: Flags): Promise<void> {
  if (flags.defaultPropagation) return printManifests([defaultPropagation]);
  const env = Object.fromEntries(flags.env?.map(parseVariable) ?? []);
  readSettings(env);
  // A function's definition may depend on settings. It must see the settings that its pods will have, not the caller's.
  for (const name of Object.keys(process.env))
    if (name.startsWith('CLUSTERBUS_')) Reflect.deleteProperty(process.env, name);
  Object.assign(process.env, env);
  const busUrl = flags.busUrl === undefined ? undefined : parseBusUrl(flags.busUrl);
  const propagate = flags.propagate?.map(parseResource);
  const whole = sources.length === 0;
  const functions = await chosenFunctions(sources, flags.functions);
  const senders = builtInsThat('deliversPropagations');
  if (whole && propagate && !functions.some((fn) => fn.sources.some((name) => senders.includes(name))))
    throw new UsageError(`--propagate needs ${senders.join(' or ')}: add it to --functions`);
  // A function's CRDs leave out the kinds that it only watches, because someone else installs and deletes those.
  const crds = crdsOf(functions.flatMap(({ definitions }) => definitions.map((each) => ({ ...each, watches: [] }))));
  if (flags.crds)
    return whole ? printManifests([namespaceAt(flags.podSecurity), ...allCrds()]) : printOwnCrds(crds, flags);

  const options = { ...flags, whole, image: imageOf(flags.image), busUrl, env, propagate };
  printManifests([...installOf(functions, options).values()].flat());
  for (const file of sources.filter((source) => isAbsolute(source) || source.startsWith('..')))
    say(`The pod loads ${file}, so the image must have it at that path.`);
  for (const fn of functions.filter((each) => flags.knative && longestRun(each) > LONGEST_CALL))
    say(
      `Knative may stop a run of ${fn.sources.join(' ')} after ${LONGEST_CALL} s, and its timeout is ${longestRun(fn)} s. ` +
        'If runs take that long, install it without --knative.',
    );
  if (crds.length > 0)
    say(`It needs the CRDs that --crds prints: ${crds.map(({ metadata }) => metadata.name).join(', ')}.`);
  if (flags.propagate?.includes('secrets'))
    say(
      `With --propagate secrets, ${senders.join(' and ')} may list every Secret on the hub. It reads only their metadata.`,
    );
  if (flags.keda) say(`It needs KEDA ${OLDEST_KEDA} or later, in the namespace keda.`);
  const chosen = flags.functions === undefined ? sources : ['--functions', flags.functions.replaceAll(' ', '')];
  const command = ['clusterbus credentials', busUrl === undefined ? 'install' : 'permissions', ...chosen].join(' ');
  say(`The pods wait for their bus credentials: see "${command}".`);
}

function parseVariable(text: string): [string, string] {
  const [, name, value = ''] = /^([A-Za-z_]\w*)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new UsageError('--env must be NAME=VALUE, such as LOG_LEVEL=debug');
  if (RESERVED_VARIABLES.test(name)) throw new UsageError(`--env cannot set ${name}: the install provides it`);
  // Users set this to turn on metrics in Knative Services. It also reaches the Deployments, whose port is fixed.
  if (name === 'CLUSTERBUS_METRICS_PORT' && value !== String(PROBE_PORT))
    throw new UsageError(`--env can set ${name} only to ${PROBE_PORT}: the Deployments' probes ask there`);
  return [name, value];
}

function parseResource(text: string): NonNullable<InstallOptions['propagate']>[number] {
  const [, plural, group = ''] = /^([a-z][a-z0-9-]{0,62})(?:\.([a-z0-9][a-z0-9.-]{0,150}))?$/.exec(text) ?? [];
  if (plural === undefined)
    throw new UsageError(
      `--propagate takes a plural with its group, such as configmaps or deployments.apps, not ${quoted(text)}`,
    );
  return { plural, group };
}

function parseBusUrl(text: string): string {
  const urls = busUrls(text);
  if (urls.some(({ username, password }) => username || password))
    throw new UsageError('--bus-url must hold no credentials: each role reads its own from a Secret');
  return urls.map(({ protocol, host }) => `${protocol}//${host}`).join();
}
