import { followRollout, hasEnded, probeWarning, type RolloutView, viewOf } from '../../inspect/bundles/follow.js';
import { clip } from '../../platform/text/text.js';
import { parseTimeout } from '../arguments.js';
import { openDisplay } from './display.js';
import { onSameHub, openTarget, type Target } from './target.js';

export interface StatusFlags {
  context?: string;
  revision?: number;
  timeout?: string;
  once?: boolean;
  output?: string;
}

/** Applies `--revision` and `--context` to what is shown. */
function asAsked(view: RolloutView, flags: StatusFlags): RolloutView {
  const { status, command } = view.progress;
  if (flags.revision === undefined || !status?.revision || status.revision === flags.revision)
    return { ...view, progress: { ...view.progress, command: command && onSameHub(command, flags) } };
  const message = `The newest revision is ${status.revision}, not ${flags.revision}.`;
  return { ...view, progress: { state: 'failed', reason: 'Superseded', message } };
}

async function* onlyNow(target: Target): AsyncGenerator<RolloutView> {
  const view = viewOf(target.bundle);
  yield { ...view, warning: hasEnded(view) ? undefined : await probeWarning(target, view) };
}

/** A status stays as it is when its writers stop, so a success is shown only after a look at the roles. */
async function* withSuccessChecked(target: Target, views: AsyncIterable<RolloutView>): AsyncGenerator<RolloutView> {
  for await (const view of views)
    yield view.progress.state === 'succeeded' ? { ...view, warning: await probeWarning(target, view) } : view;
}

/** Shows the views until the rollout has ended, or there are no more. Returns the last. */
export async function showToEnd(views: AsyncIterable<RolloutView>, flags: StatusFlags): Promise<RolloutView> {
  const display = openDisplay(flags);
  let last: RolloutView | undefined;
  try {
    for await (const view of views) {
      display.show((last = asAsked(view, flags)));
      if (hasEnded(last)) break;
    }
  } finally {
    display.close();
  }
  if (!last) throw new Error('the rollout could not be read');
  return last;
}

export async function status(words: string[], flags: StatusFlags): Promise<void> {
  const timeout = parseTimeout(flags.timeout ?? '0');
  const target = await openTarget(words, flags, timeout).catch((error: unknown) => {
    throw timeout.aborted ? new Error('the time ran out before the hub was read: give a longer --timeout') : error;
  });
  const views = flags.once ? onlyNow(target) : followRollout(target, target.bundle, timeout);
  const { progress, warning } = await showToEnd(withSuccessChecked(target, views), flags);
  if (progress.state === 'succeeded') return;
  const unfinished = flags.once ? 'has not ended' : `did not end within ${flags.timeout}`;
  // The cause is on standard output. It is repeated for those who have sent that elsewhere.
  const cause = process.stdout.isTTY ? '' : `. ${clip(warning ?? progress.message, 1000).replaceAll('\n', ' ')}`;
  throw new Error(`the rollout of ${target.name} ${progress.state === 'failed' ? 'has failed' : unfinished}${cause}`);
}
