import { printLine } from '../print/output.js';
import { AS_COMMAND, onSameHub, openTarget } from './target.js';

/** The commands `rollout pause` and `rollout resume`. */
export async function setPaused(words: string[], paused: boolean, flags: { context?: string }): Promise<void> {
  const { hub, name, bundle } = await openTarget(words, flags);
  if (bundle.spec.rollout.paused === paused)
    return printLine(`${name} is ${paused ? 'paused already' : 'not paused'}.`);
  const patch = { metadata: { uid: bundle.metadata.uid }, spec: { rollout: { paused } } };
  await hub.patch(bundle, patch, AS_COMMAND);
  const resume = onSameHub(`clusterbus rollout resume ${name}`, flags);
  printLine(paused ? `${name} is paused. It admits no more members before "${resume}".` : `${name} is resumed.`);
}
