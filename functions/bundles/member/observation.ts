// What a member's answers and verdicts say about one bundle at this moment.
import type { Delivery } from 'clusterbus';
import { describeObject } from '../render/kinds.js';

export interface Observation {
  phase: 'Healthy' | 'Progressing' | 'Conflict' | 'Failed';
  message?: string;
  /** The member has refused an object as such, so that trying again is unlikely to help. */
  invalid?: boolean;
  /** Its answers or its verdicts are on their way, and not late. */
  prompt?: boolean;
  /** The message names only what any rollout passes through, and no cause that a person might have to remove. */
  routine?: boolean;
}

interface Problem {
  kind: string;
  namespace?: string;
  name: string;
  message: string;
}

const NAMED = 3;
const INVALID = [413, 422];

/** The verdicts on an object that is on its way, and for whose delay the member has found no cause. */
const ON_ITS_WAY = new RegExp(
  `^(${[
    'not all of its pods are (updated|available)',
    'some of its old pods are still running',
    'its controller has not acted on its latest change',
    'it is not (ready|established|healthy)',
    'it has (not completed|no volume)',
    'it is not available.*',
    'its rule "healthy" is not true',
  ].join('|')})$`,
);

/** An add-on's objects are refused until its own CRDs and webhooks are served. */
const isTooEarly = ({ reason, message }: Delivery['failures'][number]): boolean =>
  reason === 'KindNotServed' || message.includes('failed calling webhook');

/** A sentence for each of the first problems. */
export function describeProblems(problems: readonly Problem[], total = problems.length): string {
  const named = problems.slice(0, NAMED).map(({ kind, message, ...metadata }) => {
    return `${describeObject({ apiVersion: '', kind, metadata })}: ${message.replace(/\.$/, '')}.`;
  });
  const more = total - named.length;
  return [
    ...named,
    ...(more > 0 ? [`${more} ${named.length > 0 ? 'more' : 'of its objects'} with a problem.`] : []),
  ].join(' ');
}

/** `conflicts` are those with other bundles. Healthy means that every object is confirmed, and was judged healthy. */
export function observe(bundle: string, delivery: Delivery, conflicts: readonly string[] = []): Observation {
  const { pending = 0, failed = 0, failures = [], health } = delivery.groups?.get(bundle) ?? {};
  const unhealthy = health && describeProblems(health.problems);
  if (health && health.failed > 0) return { phase: 'Failed', message: unhealthy };

  if (conflicts.length > 0) {
    const more = conflicts.length > NAMED ? ` ${conflicts.length - NAMED} more are in conflict.` : '';
    return { phase: 'Conflict', message: `${conflicts.slice(0, NAMED).join('. ')}.${more}` };
  }
  const taken = failures.filter(({ reason }) => reason === 'Conflict');
  if (taken.length > 0) return { phase: 'Conflict', message: describeProblems(taken) };
  const leftAlone = delivery.leftAlone?.get(bundle) ?? [];
  if (leftAlone.length > 0) {
    const problems = leftAlone.map((object) => ({ ...object, message: "it is the member's own, and was left alone" }));
    const fix = 'Set adopt: true to manage such an object unless a controller owns it, or delete it on the member.';
    return { phase: 'Conflict', message: `${describeProblems(problems)} ${fix}` };
  }

  const causes = health?.problems.filter(({ message }) => !ON_ITS_WAY.test(message)) ?? [];
  const routine = causes.length === 0 && failures.every(isTooEarly);
  if (failed > 0) {
    const invalid = failures.some(({ code }) => INVALID.includes(code));
    // A webhook that cannot be called is only the effect of a pod that cannot start, and a message may be cut short.
    const [refusals, found] = [describeProblems(failures, failed), describeProblems(causes)];
    const parts = failures.every(({ code }) => code >= 500) ? [found, refusals] : [refusals, found];
    return { phase: 'Progressing', message: parts.join(' ').trim(), invalid, routine };
  }
  if (pending > 0) {
    const message = `Some objects are not confirmed yet. ${describeProblems(causes)}`.trim();
    return { phase: 'Progressing', message, prompt: !delivery.late, routine };
  }
  if (health && health.progressing > 0) {
    const prompt = health.problems.length === 0 && !health.unknown;
    return {
      phase: 'Progressing',
      message: unhealthy || 'The health of some objects is not known yet.',
      prompt,
      routine,
    };
  }
  return { phase: 'Healthy' };
}
