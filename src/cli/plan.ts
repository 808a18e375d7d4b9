import { readPlanInput } from '../inspect/plan/files.js';
import { makePlan } from '../inspect/plan/plan.js';
import { readSettings } from '../platform/process/settings.js';
import { memberName } from './member-name.js';
import { jsonText } from './print/output.js';
import { planText } from './print/plan-text.js';

interface PlanFlags {
  filename: string[];
  diff?: boolean;
  cluster?: string;
  context?: string;
  output?: string;
}

/** Shows what would happen on each member if the files' Propagations and FleetBundles were applied. */
export async function plan(flags: PlanFlags): Promise<void> {
  const cluster = flags.cluster === undefined ? undefined : memberName(flags.cluster);
  const settings = { ...readSettings(), context: flags.context };
  const input = await readPlanInput(flags.filename, settings);
  const result = await makePlan(input, settings, { diff: flags.diff, cluster });
  process.stdout.write(flags.output ? `${jsonText(result, 2)}\n` : planText(result, input.propagations.specs.size > 0));
}
