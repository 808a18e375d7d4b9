import { unanswered } from '../../model/rollout-progress.js';
import { jsonText, say } from '../print/output.js';
import { historyText } from '../print/rollout-text.js';
import { openTarget } from './target.js';

export async function history(words: string[], flags: { context?: string; output?: string }): Promise<void> {
  const { name, bundle } = await openTarget(words, flags);
  const { revision, stableRevision, history = [] } = bundle.status ?? {};
  if (flags.output) process.stdout.write(`${jsonText({ name, revision, stableRevision, history }, 2)}\n`);
  else process.stdout.write(history.length > 0 ? historyText(bundle.status ?? {}) : `${name} has no revision yet.\n`);
  const request = unanswered(bundle);
  if (request) say(`warning: this does not show ${request} yet.`);
}
