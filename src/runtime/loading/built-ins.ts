import { readFileSync } from 'node:fs';
import type { FunctionDefinition } from '../../sdk/function.js';
import { type Capabilities, capabilitiesOf } from './capabilities.js';

/** The build writes each built-in function's capabilities here, so that finding one imports none of the others. */
export const CAPABILITIES_FILE = new URL('../../../functions/capabilities.json', import.meta.url);

const readCapabilities = (): Map<string, Capabilities> =>
  new Map(Object.entries(JSON.parse(readFileSync(CAPABILITIES_FILE, 'utf8')) as Record<string, Capabilities>));

/** The names of the built-in functions that have a capability. */
export function builtInsThat(capability: keyof Capabilities): string[] {
  return [...readCapabilities()].filter(([, capabilities]) => capabilities[capability]).map(([name]) => name);
}

/** The built-in functions that deliver Propagations and bundles. They report what members refuse on the hub. */
export const builtInDeliverers = (): string[] => [
  ...builtInsThat('deliversPropagations'),
  ...builtInsThat('deliversBundles'),
];

/** A function's own capabilities. A user's function that has a built-in function's name also inherits that one's. */
export function effectiveCapabilities(definition: FunctionDefinition): Capabilities {
  const capabilities = capabilitiesOf(definition);
  const inherited = readCapabilities().get(definition.name);
  for (const key of Object.keys(capabilities) as (keyof Capabilities)[])
    capabilities[key] ||= inherited?.[key] ?? false;
  return capabilities;
}
