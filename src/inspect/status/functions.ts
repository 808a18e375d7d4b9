import type { FunctionRegistration } from '../../api/registration.js';
import { type Backlog, backlogOf, readWork } from '../../bus/backlog.js';
import { byObject, type StoredRecord } from '../../bus/records.js';
import { callReplicas } from '../../bus/replicas.js';
import { refusedSends } from '../../delivery/sender/recorded-deliveries.js';
import { BATCH } from '../../model/batch.js';
import type { RunRecord } from '../../model/record.js';
import { fromNameTokens } from '../../model/subjects.js';
import { kindId } from '../../platform/kube/kind-name.js';
import type { NamespacedName } from '../../platform/kube/object.js';
import type { Bus } from '../../platform/nats/bus.js';
import { counted, formatName, some } from '../../platform/text/phrases.js';
import { busTime, leaseIsValid, withRightsHint } from '../stored-history.js';
import { heldByFunctions, type HeldByFunction } from './function-holds.js';
import type { Roles } from './roles.js';

/** The facts that decide whether a function can run at all. */
export interface Availability {
  name: string;
  /** The kind that it reconciles, as `Kind` or `Kind.group`. */
  on: string;
  replicas: number;
  /** The dispatcher calls it, so it needs no replica while it has no work. */
  served: boolean;
  paused: boolean;
  /** Why the watcher cannot follow one of its kinds. */
  stalled?: string;
  /** A replica is connected to the bus, and none answers: its event loop is blocked, or its process is frozen. */
  unresponsive?: true;
  /** It is served, and no dispatcher is active. */
  uncalled?: true;
}

/** What a member has refused of a run's `ctx.send`. The name is that of the object that the run was for. */
export interface Refusal extends NamespacedName {
  member: NamespacedName;
  /** Such as `fleet/edge-1 refuses 2 objects: …`. */
  message: string;
}

export interface FunctionStatus extends Availability, Backlog {
  refused: Refusal[];
  /** The deletions that its `ctx.send` holds. */
  held: HeldByFunction[];
  /** The objects, or batches, whose runs were under way when their worker stopped answering or died. */
  stranded: NamespacedName[];
}

/** Without `roles`, it does not look at the dispatcher. */
export const availabilityOf = async (
  bus: Bus,
  registration: FunctionRegistration,
  roles?: Roles,
): Promise<Availability> => availabilityFrom(registration, await callReplicas(bus, registration.metadata.name), roles);

export function availabilityFrom(
  { metadata: { name }, spec, status }: FunctionRegistration,
  { versions, silent }: Awaited<ReturnType<typeof callReplicas>>,
  roles?: Roles,
): Availability {
  const served = spec.url !== undefined;
  return {
    name,
    on: kindId(spec.on),
    replicas: versions.length,
    served,
    paused: spec.paused,
    stalled: status?.conditions?.find((condition) => condition.status === 'False')?.message,
    ...(silent && { unresponsive: true }),
    ...(served && roles && !roles.dispatcher && { uncalled: true }),
  };
}

/** Whether a worker could have written this registration. Other names are not safe as tokens of a NATS subject. */
export const hasValidName = ({ metadata }: FunctionRegistration): boolean => /^[a-z0-9-]{1,63}$/.test(metadata.name);

export function refusalsIn(record: RunRecord, object: NamespacedName): Refusal[] {
  return refusedSends(record).map(({ member: tokens, count, message }) => {
    const member = fromNameTokens(tokens);
    return { ...object, member, message: `${formatName(member)} refuses ${counted(count, 'object')}: ${message}` };
  });
}

export async function readFunctions(
  bus: Bus,
  registrations: FunctionRegistration[],
  signal: AbortSignal,
  roles?: Roles,
): Promise<FunctionStatus[]> {
  const valid = registrations.filter(hasValidName);
  // The roll calls finish before the backlogs are read, because a process that is busy reading would miss the answers.
  const availabilities = await Promise.all(valid.map((each) => availabilityOf(bus, each, roles)));
  return withBacklogs(bus, availabilities, signal);
}

/** Adds what the queues and the run records say about each function. */
export async function withBacklogs<T extends Availability>(
  bus: Bus,
  availabilities: T[],
  signal: AbortSignal,
): Promise<(T & FunctionStatus)[]> {
  const now = await busTime(bus);
  const work = await readWork(bus, signal).catch((error: unknown) => {
    throw withRightsHint(error);
  });
  return availabilities.map((availability) => {
    const { name, unresponsive } = availability;
    const records = work.records.filter(({ job }) => job.fn === name);
    const objects = byObject(records);
    return {
      ...availability,
      ...backlogOf(name, { ...work, records }, objects),
      refused: [...objects.values()].flatMap(({ job, record }) =>
        record.deliveries ? refusalsIn(record, fromNameTokens(job.nameTokens)) : [],
      ),
      held: heldByFunctions(objects.values()),
      stranded: records
        .filter((each) => each.leaseDuration > 0 && (unresponsive ?? !leaseIsValid(each, now)))
        .map(subjectOf),
    };
  });
}

const subjectOf = ({ job: { routeKey, nameTokens } }: StoredRecord): NamespacedName =>
  routeKey === BATCH ? { name: `(batch ${nameTokens})` } : fromNameTokens(nameTokens);

export const UNRESPONSIVE = 'its worker does not answer: its event loop is blocked, or its process is frozen';

/** What keeps a function from working, in a few words. */
export function blockerOf(availability: Availability): string | undefined {
  const { paused, stalled, replicas, served, unresponsive, uncalled } = availability;
  if (paused) return 'paused';
  if (unresponsive) return UNRESPONSIVE;
  if (uncalled) return 'no dispatcher calls it';
  return stalled ?? (replicas === 0 && !served ? 'no worker runs it' : undefined);
}

/** The same as a sentence, with the fix. `worker` is the argument of `clusterbus worker` that runs the function. */
export function whyNotRunning(
  availability: Partial<Availability> & { name: string },
  worker = availability.name,
): string | undefined {
  const { name, paused, stalled, replicas, served, unresponsive, uncalled } = availability;
  if (paused) return `The function ${name} is paused: run "clusterbus resume ${name}".`;
  if (unresponsive) return `The worker of the function ${name} does not answer: restart it.`;
  if (uncalled) return `No dispatcher calls the function ${name}: start "clusterbus dispatcher".`;
  if (stalled) return `The watcher cannot follow what ${name} needs: ${stalled}`;
  if (replicas === 0 && !served) return `No worker runs the function ${name}: start "clusterbus worker ${worker}".`;
  return undefined;
}

/** Names all that may be blocking the workers that do not answer. One blocked run stops every run in its process. */
export function suspectsAmong(functions: FunctionStatus[]): string {
  const runs = functions
    .filter(({ unresponsive }) => unresponsive)
    .flatMap(({ name, stranded }) => stranded.map((each) => `${name} on ${formatName(each)}`));
  if (runs.length <= 1) return runs[0] ? `The only run under way was ${runs[0]}.` : 'No run was under way.';
  return `Any of the runs under way may be blocking it, and the others only wait: ${some(runs, 10)}.`;
}

/** The most important thing to say about a function beside its counts. `fault`: it needs a person. */
export function noteOf(status: FunctionStatus): { text: string; fault: boolean } | undefined {
  const { refused, held, stranded, waiting } = status;
  const fault =
    blockerOf(status) ??
    (refused[0] && `sends are refused: ${refused[0].message}`) ??
    (held[0] && `deletions are held: run "${held[0].command}"`) ??
    (stranded[0] && `a worker stopped during ${counted(stranded.length, 'run')}, which will be done again`);
  if (fault) return { text: fault, fault: true };
  return waiting[0] && { text: `${counted(waiting.length, 'object')} requeued`, fault: false };
}
