// Every metric, by its name after `clusterbus_`. No label may stand for an object, a member or a namespace, except
// in `member_problem`, whose series are bounded in number.

const metric = <const Label extends string = never>(help: string, ...labels: Label[]) => ({ help, labels });

export const COUNTERS = {
  events_total: metric('Events that the watcher has published.', 'kind', 'type'),
  runs_total: metric('Runs that have ended in this process.', 'function', 'outcome'),
  calls_total: metric('Calls that the dispatcher has made to served functions.', 'function', 'outcome'),
  sink_events_total: metric('Events that the dispatcher is done forwarding.', 'outcome'),
  tasks_total: metric('Tasks that this process has taken for a member.', 'outcome'),
};

export const HISTOGRAMS = {
  convergence_seconds: metric(
    'From the watcher seeing a change to a complete run on it, with all its tasks answered.',
    'function',
  ),
  run_duration_seconds: metric('How long runs took.', 'function'),
  task_duration_seconds: metric('From taking a task to having answered it.'),
};

export const GAUGES = {
  info: metric('Always 1.', 'role', 'version'),
  ready: metric('1 while /readyz answers 200.', 'role'),
  watcher_active: metric('1 in the active watcher, 0 in one that stands by.'),
  watched_objects: metric('Objects that the watcher follows.', 'kind'),
  watch_silence_seconds: metric('Time since the hub last answered on the watch of a kind.', 'kind'),
  backlog: metric('Runs that are due, and have not begun.', 'function'),
  oldest_work_age_seconds: metric('How long the oldest run that is due or under way has been due.', 'function'),
  running_objects: metric('Objects whose run is under way, in any replica.', 'function'),
  failing_objects: metric('Objects whose last run failed.', 'function'),
  waiting_objects: metric('Objects whose last run asked for a requeue, or left tasks unanswered.', 'function'),
  function_paused: metric('1 while the function is paused.', 'function'),
  expiry_timestamp_seconds: metric("The soonest of the times that a function's `expires` names.", 'function', 'what'),
  fleet_bundles: metric(
    'FleetBundles, by which of Ready, Reconciling and Stalled is True, and why.',
    'condition',
    'reason',
  ),
  rollout_wait_seconds: metric('The longest that a FleetBundle has been Reconciling without progress.', 'reason'),
  member_problem: metric(
    '1 for each problem of a member, up to a limit.',
    'member',
    'member_namespace',
    'problem',
    'reason',
  ),
  problem_members: metric('Members that have a problem, unless paused.', 'problem'),
  problem_members_left_out: metric('Those of them that are over the limit, and so are not named.', 'problem'),
  stream_messages: metric('Messages in a stream of the bus.', 'stream'),
  stream_bytes: metric('The size of a stream of the bus.', 'stream'),
  stream_limit_bytes: metric('The size at which a stream of the bus refuses messages.', 'stream'),
  sink_lag_seconds: metric('The age of the oldest event that the sink has not taken.'),
  courier_shares: metric("How many sixteenths of the fleet's shards this courier serves."),
  members: metric(
    'Members in the shards of this courier, unless paused, by the status of each condition.',
    'condition',
    'status',
  ),
  member_silence_seconds: metric('The longest that one of those members has been out of contact, unless paused.'),
};

export type CounterName = keyof typeof COUNTERS;
export type HistogramName = keyof typeof HISTOGRAMS;
export type GaugeName = keyof typeof GAUGES;

type All = typeof COUNTERS & typeof HISTOGRAMS & typeof GAUGES;
export type Labels<Name extends keyof All> = Record<All[Name]['labels'][number], string>;
