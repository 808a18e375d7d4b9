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
}

interface Problem {
  kind: string;
  namespace?: string;
  name: string;
  message: string;
}

const NAMED = 3;
const INVALID = [413, 422];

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

  if (failed > 0) {
    const invalid = failures.some(({ code }) => INVALID.includes(code));
    return { phase: 'Progressing', message: describeProblems(failures, failed), invalid };
  }
  if (pending > 0)
    return { phase: 'Progressing', message: 'Some objects are not confirmed yet.', prompt: !delivery.late };
  if (health && health.progressing > 0) {
    const prompt = health.problems.length === 0 && !health.unknown;
    return { phase: 'Progressing', message: unhealthy || 'The health of some objects is not known yet.', prompt };
  }
  return { phase: 'Healthy' };
}
