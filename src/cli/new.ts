import { mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { dnsLabel } from '../api/fields.js';
import { dependenciesFor } from '../dev/scaffold/dependencies.js';
import { filesOf, type Scaffold } from '../dev/scaffold/files.js';
import { shellWord } from '../dev/stack.js';
import { UsageError } from '../platform/errors.js';
import { VERSION } from '../platform/process/version.js';
import { quoted } from '../platform/text/phrases.js';
import { builtInNames, loadFunctions } from '../runtime/loading/load.js';
import { printLine } from './print/output.js';

/** A CRD's name is its plural and its group, in at most 253 characters. */
const LONGEST_GROUP = 193;

const isLabel = (text: string): boolean => dnsLabel.safeParse(text).success;

async function checkName(name: string): Promise<void> {
  if (!isLabel(name))
    throw new UsageError(
      'the name must be at most 63 lower-case letters, digits and inner hyphens, such as team-quota',
    );
  const builtIn = await loadFunctions(builtInNames());
  if (builtIn.some(({ definition }) => definition.name === name))
    throw new UsageError(`${name} is the name of a built-in function: choose another`);
}

/** Why a new kind cannot be in this group. */
function groupProblem(group: string): string | undefined {
  if (!group.split('.').every(isLabel))
    return 'is no domain: each part must be at most 63 lower-case letters, digits and inner hyphens';
  if (!group.includes('.')) return "has no dot, which a CRD's group needs";
  if (group.length > LONGEST_GROUP) return `is longer than ${LONGEST_GROUP} characters`;
  if (/(^|\.)clusterbus\.io$/.test(group)) return "is reserved for clusterbus's own kinds";
  if (/(^|\.)(k8s|kubernetes)\.io$/.test(group))
    return 'is reserved: under k8s.io and kubernetes.io, an API server takes only CRDs that the Kubernetes project has approved';
  return undefined;
}

/** Reads `--kind`. */
function ownKind(text: string): Scaffold['own'] {
  const [kind = '', ...labels] = text.split('.');
  const group = labels.length > 0 ? labels.join('.') : 'example.com';
  if (!/^[A-Z][A-Za-z0-9]{0,56}$/.test(kind))
    throw new UsageError(
      `--kind: ${quoted(kind)} must be a CamelCase word of at most 57 letters and digits, as in Team or Team.example.com`,
    );
  if (kind === 'ConfigMap')
    throw new UsageError(
      '--kind makes a new kind, and the function that is written uses the name ConfigMap itself: choose another, or edit "on" afterwards',
    );
  const problem = groupProblem(group);
  if (problem)
    throw new UsageError(
      `--kind: the group ${quoted(group)} ${problem}. Use a domain of yours, as in ${kind}.example.com. For a kind that exists, leave out --kind and edit "on"`,
    );
  return { kind, group };
}

/** Writes a function with its test and Dockerfile into a folder that is new or empty. */
export async function scaffold(name: string, flags: { kind?: string; dir?: string }): Promise<void> {
  await checkName(name);
  const own = flags.kind === undefined ? undefined : ownKind(flags.kind);
  const dir = flags.dir ?? name;
  const existing = statSync(dir, { throwIfNoEntry: false });
  if (existing && (!existing.isDirectory() || readdirSync(dir).some((entry) => entry !== '.git')))
    throw new UsageError(`${dir} exists already, and is not an empty folder: name another with --dir`);

  const files = filesOf({ name, own, version: VERSION, devDependencies: dependenciesFor(resolve(dir)) });
  mkdirSync(dir, { recursive: true });
  for (const [file, text] of Object.entries(files)) writeFileSync(join(dir, file), text, { flag: 'wx' });
  const lines = [
    `Wrote ${join(dir, name)}.ts, with its test, a sample and a Dockerfile. Next:`,
    '',
    `  cd ${shellWord(dir.startsWith('-') ? `./${dir}` : dir)}`,
    '  npm install',
    '  npm run dev   # runs it on a local stack, and reloads it on each save',
    '  npm test',
  ];
  for (const line of lines) printLine(line);
}
