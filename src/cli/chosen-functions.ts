import { type FunctionWorkload, functionWorkloads } from '../install/manifests/workloads.js';
import { UsageError } from '../platform/errors.js';
import { quoted } from '../platform/text/phrases.js';
import { builtInNames } from '../runtime/loading/load.js';

/** The functions that a command's arguments name. Without arguments, the built-in ones that `--functions` chooses. */
export async function chosenFunctions(sources: string[], choice: string | undefined): Promise<FunctionWorkload[]> {
  if (choice === undefined) return functionWorkloads(sources);
  if (sources.length > 0)
    throw new UsageError(
      `--functions chooses for the whole install, so it cannot be used with ${sources.join(' ')}: run the command once for each`,
    );
  if (choice === 'none') return [];
  const all = builtInNames();
  const names = choice.split(',').map((name) => name.trim());
  const unknown = names.find((name) => !all.includes(name));
  if (unknown !== undefined)
    throw new UsageError(
      `--functions: ${quoted(unknown)} is not a built-in function. Choose among ${all.join(', ')}, or give "none" alone`,
    );
  return functionWorkloads(all.filter((name) => names.includes(name)));
}
