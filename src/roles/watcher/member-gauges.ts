// The gauges that name members. They come from the watcher, because it alone sees all members and all run records, and
// so can bound their number for the whole fleet.
import { pruningIn } from '../../delivery/sender/pruning-state.js';
import { refusedSends } from '../../delivery/sender/recorded-deliveries.js';
import { recordsIn } from '../../model/batch.js';
import { MEMBER_PROBLEMS, type MemberProblem } from '../../model/member-problems.js';
import { OVERDUE } from '../../model/member-token.js';
import { OWN_KIND } from '../../model/record.js';
import { fromNameTokens } from '../../model/subjects.js';
import type { Summary } from '../../model/summary.js';
import type { Settings } from '../../platform/process/settings.js';
import type { Reading } from '../../platform/telemetry/hooks.js';
import { formatName } from '../../platform/text/phrases.js';
import { clip } from '../../platform/text/text.js';
import type { Job } from './scheduler/job.js';

export interface FleetView {
  /** By their name tokens. */
  members: ReadonlyMap<string, Pick<Summary, 'problems' | 'labels' | 'renewalDeadline'>>;
  jobs: Iterable<Job>;
  /** The names of the functions that are on MemberClusters. */
  onMembers: ReadonlySet<string>;
  /** The names of those whose refused sends show in the member's conditions. */
  deliverers: readonly string[];
}

/** For each problem, the reason by the name tokens of each member that has it. */
function findProblems({ members, jobs, onMembers, deliverers }: FleetView): Map<MemberProblem, Map<string, string>> {
  const found = new Map(MEMBER_PROBLEMS.map((problem) => [problem, new Map<string, string>()]));
  const add = (problem: MemberProblem, member: string, reason: string | undefined): void => {
    if (reason !== undefined && members.get(member)?.problems) found.get(problem)?.set(member, reason);
  };
  for (const [member, { problems, renewalDeadline = Infinity }] of members) {
    // If a renewal was tried, the condition's reason replaces this one.
    if (Date.now() >= renewalDeadline) add('TokenNotRenewed', member, OVERDUE);
    for (const problem of MEMBER_PROBLEMS) add(problem, member, problems?.[problem]);
  }
  for (const whole of jobs) {
    for (const { job, record } of whole.record ? recordsIn(whole, whole.record, 0) : []) {
      if (record.failures > 0 && job.routeKey === OWN_KIND && onMembers.has(job.fn))
        add('FunctionFailing', job.nameTokens, job.fn);
      for (const [member, { held }] of pruningIn(record.deliveries))
        if (held && !held.releasing) add('DeletionsHeld', member, job.fn);
      if (!deliverers.includes(job.fn))
        for (const { member } of refusedSends(record)) add('SendRefused', member, job.fn);
    }
  }
  return found;
}

export class MemberGauges {
  /** Those that the last scrape named. They keep their places, so that newcomers end no alert. */
  readonly #named = new Map<MemberProblem, Set<string>>();

  constructor(private readonly settings: Settings['memberMetrics']) {}

  /** The limit is for each problem, so that an outage of many members hides no held deletion. */
  *read(view: FleetView): Generator<Reading> {
    for (const [problem, reasons] of findProblems(view)) {
      const staying = [...(this.#named.get(problem) ?? [])].filter((member) => reasons.has(member));
      const named = new Set([...new Set([...staying, ...[...reasons.keys()].sort()])].slice(0, this.settings.limit));
      this.#named.set(problem, named);
      yield ['problem_members', { problem }, reasons.size];
      yield ['problem_members_left_out', { problem }, reasons.size - named.size];
      for (const tokens of named) {
        const member = fromNameTokens(tokens);
        const own = new Map(Object.entries(view.members.get(tokens)?.labels ?? {}));
        const labels = {
          member: formatName(member),
          member_namespace: member.namespace ?? '',
          problem,
          reason: clip(reasons.get(tokens) ?? '', 64),
          ...Object.fromEntries([...this.settings.labels].map(([name, key]) => [name, own.get(key) ?? ''])),
        };
        yield ['member_problem', labels, 1];
      }
    }
  }
}
