import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { extname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageOf, UsageError } from '../../platform/errors.js';
import { digest } from '../../platform/text/json.js';
import { defineDriver, type Driver } from '../../sdk/driver.js';
import { defineFunction, type FunctionDefinition } from '../../sdk/function.js';
import type { LoadedFunction } from '../hosting/host.js';
import { specOf } from '../hosting/registration.js';
import { builtInsThat, effectiveCapabilities } from './built-ins.js';
import type { BundlePreview } from './bundle-preview.js';
import { type DriverFile, withDrivers } from './drivers.js';
import type { Preview } from './preview.js';
import { type Imported, importUserFile } from './user-file.js';

const BUILT_IN = fileURLToPath(new URL('../../../functions', import.meta.url));
const EXTENSIONS = ['.ts', '.mts', '.js', '.mjs'];

/** The names of the built-in functions: each folder of functions/ is one. */
export function builtInNames(): string[] {
  return readdirSync(BUILT_IN).filter((name) => existsSync(join(BUILT_IN, name, 'index.js')));
}

/** Whether a function is to be given drivers. */
export const usesDrivers = ({ definition }: LoadedFunction): boolean => effectiveCapabilities(definition).usesDrivers;

/**
 * Loads each source: a built-in function's name, or the path of a user's file. A function brings along its
 * `companions`. The drivers from files go to each function that declares `usesDrivers`. If no source has such a
 * function, the built-in one is added.
 */
export async function loadFunctions(sources: readonly string[]): Promise<LoadedFunction[]> {
  const byName = new Map<string, LoadedFunction & { source: string }>();
  const drivers: DriverFile[] = [];
  for (const source of new Set(sources)) {
    const found = await loadSource(source);
    drivers.push(...found.drivers.map((driver) => ({ driver, source })));
    for (const loaded of found.functions) {
      const { name } = loaded.definition;
      const earlier = byName.get(name)?.source;
      if (earlier) throw new UsageError(`${earlier} and ${source} both define a function named ${name}: rename one`);
      byName.set(name, { ...loaded, source });
    }
  }
  const functions: LoadedFunction[] = [...byName.values()];
  if (drivers.length === 0) return functions;
  if (!functions.some(usesDrivers)) functions.push(...(await loadFunctions(builtInsThat('usesDrivers'))));
  return functions.map((loaded) => (usesDrivers(loaded) ? withDrivers(loaded, drivers) : loaded));
}

/** The sources that one function needs in its process. */
export interface SourceGroup {
  sources: string[];
  /** False if the function comes from a user's file. */
  builtIn: boolean;
}

/**
 * Splits sources into those that can run in separate processes, by the name of each group's main function.
 * A driver's file is in the group of each function that `loadFunctions` would give it to.
 */
export async function groupSources(sources: readonly string[]): Promise<Map<string, SourceGroup>> {
  const loaded = new Map<string, LoadedFunction[]>();
  for (const source of sources) loaded.set(source, (await loadSource(source)).functions);
  const mainName = (functions: LoadedFunction[]): string[] => (functions[0] ? [functions[0].definition.name] : []);
  const given = [...loaded.values()].filter((functions) => functions.some(usesDrivers)).flatMap(mainName);
  const driverUsers = given.length > 0 ? given : builtInsThat('usesDrivers');

  const groups = new Map<string, SourceGroup>();
  for (const [source, functions] of loaded) {
    const isDriverFile = functions.length === 0;
    for (const name of isDriverFile ? driverUsers : mainName(functions)) {
      const group = groups.get(name) ?? { sources: [], builtIn: true };
      group.sources.push(source);
      if (!isDriverFile) group.builtIn = builtInNames().includes(source);
      groups.set(name, group);
    }
  }
  return groups;
}

/** The contract of the `preview` that a function with each of these capabilities exports. */
interface Previews {
  deliversPropagations: Preview;
  deliversBundles: BundlePreview;
}

/** The `preview` of the built-in function that has a capability, and that function's name. */
export async function loadPreview<C extends keyof Previews>(
  capability: C,
): Promise<{ name: string; preview: Previews[C] }> {
  const [source] = builtInsThat(capability);
  if (source === undefined) throw new Error(`no built-in function has the capability ${capability}`);
  const { functions, preview } = await loadSource(source);
  if (!functions[0] || !preview) throw new UsageError(`${source} exports no "preview", so its runs cannot be planned`);
  return { name: functions[0].definition.name, preview: preview as Previews[C] };
}

/** What one source exports. It has either functions, with the main one first, or drivers. */
interface LoadedSource {
  functions: LoadedFunction[];
  drivers: Driver[];
  preview?: object;
}

async function loadSource(source: string): Promise<LoadedSource> {
  const loading = builtInNames().includes(source) ? importBuiltIn(source) : importUserFile(pathOf(source));
  try {
    const { exports, code } = await loading;
    return parseExports(exports, code);
  } catch (error) {
    throw new UsageError(`cannot load ${source}: ${messageOf(error)}`);
  }
}

async function importBuiltIn(name: string): Promise<Imported> {
  const folder = join(BUILT_IN, name);
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.js'));
  const code = files.sort().map((file) => readFileSync(join(folder, file), 'utf8'));
  // For an import path of this form, the bundler includes every file that matches it.
  return { exports: (await import(`../../../functions/${name}/index.js`)) as object, code };
}

function pathOf(source: string): string {
  const path = resolve(source);
  if (!EXTENSIONS.includes(extname(path))) {
    throw new UsageError(
      `"${source}" is neither a built-in function (${builtInNames().join(', ')}) nor a .ts, .js or .mjs file`,
    );
  }
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new UsageError(`there is no file ${source}`);
  return path;
}

interface Exports {
  default?: FunctionDefinition | Driver | Driver[];
  companions?: FunctionDefinition[];
  preview?: object;
}

function parseExports({ default: exported, companions = [], preview }: Exports, code: string[]): LoadedSource {
  if (typeof exported !== 'object' || exported === null)
    throw new Error('it must "export default defineFunction({ … })", or defineDriver({ … })');
  if (Array.isArray(exported) || 'ensure' in exported)
    return { functions: [], drivers: [exported].flat().map(defineDriver) };
  if (!Array.isArray(companions)) throw new Error('its export "companions" must be an array of functions');
  const functions = [exported, ...companions].map(defineFunction).map((definition) => ({
    definition,
    // A definition may be computed from settings, so its declarations count as code.
    version: digest([code, specOf({ definition, version: '' }), definition.every], 12),
  }));
  return { functions, drivers: [], preview };
}
