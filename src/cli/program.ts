import { Command, InvalidArgumentError, Option } from 'commander';
import type { DevFlags } from './dev/index.js';
import { checkFlags } from './flag-rules.js';
import type { JoinFlags } from './join/index.js';
import { declareRollout } from './rollout/commands.js';
import type { TailFlags } from './tail.js';

// Each command declares its flags here and imports its code only when called, so that it starts quickly.
export const program = new Command('clusterbus')
  .description('An event-driven Kubernetes fleet controller.')
  .showSuggestionAfterError()
  .hook('preAction', (_, command) => checkFlags(command))
  .exitOverride();

/** A command that talks to the hub. */
const hubCommand = (name: string, description: string): Command =>
  program.command(name).description(description).option('--context <name>', "the hub's context in the kubeconfig");

function count(text: string): number {
  if (/^[1-9]\d{0,3}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1 to 9999.');
}

function portNumber(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('Give a port from 0 to 65535.');
}

const output = (): Option => new Option('-o, --output <format>', 'print for programs').choices(['json']);

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

program
  .command('dev')
  .description('Run the whole stack on this machine, without Docker.')
  .option('--dir <folder>', 'where it keeps its data', '.clusterbus')
  .addOption(new Option('--bare', 'start the servers and install, but run no role').conflicts('function'))
  .option('--demo', 'apply the example fleet')
  .option('--apply <file>', 'apply the manifests in a file or folder (can be repeated)', collect)
  .option('--function <file>', 'run the function or driver in a file (can be repeated)', collect)
  .addOption(
    new Option('--port <number>', "the page's port, or 0 for a free one (default: as last time, and at first 7480)")
      .argParser(portNumber)
      .conflicts('once'),
  )
  .option('--once', 'exit when everything has converged: 0, or 1 with what did not')
  .option('--timeout <duration>', 'how long to wait for that', '3m')
  .action(async (flags: DevFlags) => (await import('./dev/index.js')).dev(flags));

program
  .command('demo-rollback')
  .description('In a running "dev --demo", apply a bad revision of its bundle, and watch it be rolled back.')
  .option('--dir <folder>', 'the folder of that demo', '.clusterbus')
  .action(async (flags: { dir: string }) => (await import('./dev/demo-rollback.js')).demoRollback(flags));

program
  .command('new')
  .description('Write a new function, with its test and Dockerfile.')
  .argument('<name>', "the function's name")
  .option('--kind <kind>', 'give it a kind of its own, such as Team or Team.example.com (default: on MemberClusters)')
  .option('--dir <folder>', 'where to write it (default: its name)')
  .action(async (name: string, flags: object) => (await import('./new.js')).scaffold(name, flags));

program
  .command('types')
  .description('Print a TypeScript module with the kinds of CRDs, from files or from a cluster.')
  .argument('[file...]', 'files or folders with CRDs, or - for standard input (default: ask the cluster)')
  .option('--crd <name>', 'only this CRD, kind or group (can be repeated)', collect)
  .option('--context <name>', "the cluster's context in the kubeconfig")
  .action(async (files: string[], flags: object) => (await import('./types.js')).types(files, flags));

hubCommand('watcher', "Publish the hub's changes to the bus, and queue the functions' work.")
  .option('--adopt-bus', 'take over a bus that belongs to another hub')
  .action(async (flags: { context?: string }) => (await import('./roles/watcher.js')).watcher(flags));

hubCommand('worker', 'Run functions.')
  .argument(
    '[function...]',
    'built-in functions by name, or .ts, .js or .mjs files of functions or drivers (default: all built-in ones)',
  )
  .option('--concurrency <n>', 'runs at a time, for each function', count, 32)
  .action(async (sources: string[], flags: { concurrency: number }) =>
    (await import('./roles/worker.js')).worker(sources, flags),
  );

hubCommand('serve', 'Run one function as a CloudEvents service on $PORT, which can scale to zero.')
  .argument('<function>', 'a built-in function by name, or a .ts, .js or .mjs file')
  .option('--url <url>', 'where the dispatcher calls it')
  .option('--concurrency <n>', 'runs at a time', count, 32)
  .action(async (source: string, flags: { concurrency: number }) =>
    (await import('./roles/serve.js')).serve(source, flags),
  );

hubCommand('dispatcher', 'Call served functions when they have work.')
  .option('--sink <url>', 'also forward every event there (default: K_SINK)')
  .option('--concurrency <n>', 'open calls, for each function', count, 32)
  .action(async (flags: { concurrency: number }) => (await import('./roles/dispatcher.js')).dispatcher(flags));

hubCommand('status', 'Show the fleet and the functions.')
  .option('-n, --namespace <name>', 'only the clusters and failures in this namespace')
  .option('-A, --all-namespaces', 'those in all namespaces (the default)')
  .option('-l, --selector <labels>', 'only the clusters with these labels, such as region=eu')
  .option('--failing', 'only the clusters and functions that are failing or cannot work')
  .option('--all', 'list each cluster and failure, however many there are')
  .option('-w, --watch', 'keep it up to date')
  .option(
    '--wait',
    'first wait until each reachable member has confirmed what the hub holds: exit 0, or 1 with why not',
  )
  .option('--timeout <duration>', 'how long to wait for that, or 0 for no limit (default: 3m)')
  .addOption(output())
  .action(async (flags: object) => (await import('./status.js')).status(flags));

hubCommand('explain', "Show one object's events, runs and tasks, what it waits for now, and which members have it.")
  .argument('<kind/name...>', 'such as cluster/edge-1 or cluster/fleet/edge-1; any kind, by a name that kubectl takes')
  .option('-n, --namespace <name>', "the object's namespace (default: the context's)")
  .option('-A, --all-namespaces', 'look for it in all namespaces')
  .option('--since <duration>', 'leave out what is older, such as 10m')
  .option('--all', 'list each member, and search each for a copy that is no longer sent')
  .addOption(output())
  .action(async (words: string[], flags: object) => (await import('./explain.js')).explain(words, flags));

hubCommand('doctor', 'Check the hub, CRDs, permissions, bus, versions and roles, and give the fix for each finding.')
  .addOption(output())
  .action(async (flags: object) => (await import('./doctor.js')).doctor(flags));

hubCommand('ui', 'Serve a live, read-only page of the fleet on loopback.')
  .option('--port <number>', 'the port, or 0 for a free one (default: 7480 if it is free)', portNumber)
  .action(async (flags: object) => (await import('./ui/index.js')).ui(flags));

program
  .command('pack')
  .description('Print a FleetBundle with its files, kustomizations and charts as BundleContents. It needs no hub.')
  .argument('<file>', 'a file with a FleetBundle, or - for standard input')
  .action(async (file: string) => (await import('./pack.js')).pack(file));

hubCommand('plan', 'Show what applying Propagations and FleetBundles would create, change and delete on each member.')
  .requiredOption(
    '-f, --filename <file>',
    'a file or folder with them; bundles need not be packed (can be repeated)',
    collect,
  )
  .option('--diff', 'also show how each object would change, except for Secrets')
  .option('--cluster <namespace/name>', 'only this member')
  .addOption(output())
  .action(async (flags: { filename: string[] }) => (await import('./plan.js')).plan(flags));

hubCommand('release', 'Show the deletions that are held across the fleet, and release exactly those.')
  .argument('[name]', 'only the deletions of the Propagation, FleetBundle or function of this name')
  .option('--dry-run', 'only show them')
  .option('-y, --yes', 'do not ask; required without a terminal')
  .action(async (name: string | undefined, flags: object) =>
    (await import('./control/release.js')).release(name, flags),
  );

declareRollout(program, output);

hubCommand('retry', 'Run a function now on one object, or on all that are failing.')
  .argument('<function>')
  .argument('[object]', 'NAME or NAMESPACE/NAME')
  .option('-n, --namespace <name>', "the object's namespace, or the only one whose failures to retry")
  .option('-A, --all-namespaces', 'the failures in all namespaces (the default)')
  .action(async (name: string, object: string | undefined, flags: object) =>
    (await import('./control/retry.js')).retry(name, object, flags),
  );

hubCommand('pause', 'Begin no more runs of a function. No work is lost.')
  .argument('<function>')
  .action(async (name: string, flags: object) => (await import('./control/pause.js')).setPaused(name, true, flags));

hubCommand('resume', 'Let a paused function catch up.')
  .argument('<function>')
  .action(async (name: string, flags: object) => (await import('./control/pause.js')).setPaused(name, false, flags));

hubCommand('remove', 'Retire a function whose workers have stopped, and release its finalizers.')
  .argument('<function>')
  .option('--dry-run', 'only say what would be abandoned')
  .option('-y, --yes', 'do not ask, even on a terminal')
  .action(async (name: string, flags: object) => (await import('./control/remove.js')).remove(name, flags));

program
  .command('tail')
  .description('Show events, tasks and answers as they pass.')
  .argument('[kind/name...]', 'only this kind or object, such as namespaces or cluster/edge-1')
  .option('-n, --namespace <name>', 'only the objects in this namespace')
  .option('-A, --all-namespaces', 'those in all namespaces (the default)')
  .option('--type <types>', 'any of event (or added, updated, deleted), task, answer and run', 'event,task,answer')
  .option('--since <duration>', 'first show what the bus has stored from this long ago, such as 10m')
  .option('--no-follow', 'with --since: exit at the present')
  .addOption(output())
  .action(async (words: string[], flags: TailFlags) => (await import('./tail.js')).tail(words, flags));

program
  .command('courier')
  .description(
    'Carry out the tasks of members that have a kubeconfig, manage agents, and report which members are ready.',
  )
  .option('--context <name>', "the hub's context in the kubeconfig")
  .action(async (flags: { context?: string }) => (await import('./roles/courier.js')).courier(flags));

program
  .command('agent')
  .description('Inside one member, carry out its tasks. It reaches the bus, and never the hub.')
  .requiredOption('--cluster <namespace/name>', "the member's MemberCluster")
  .option('--uid <uid>', 'serve only the MemberCluster with this UID')
  .option('--context <name>', "the member's context in the kubeconfig")
  .action(async (flags: { cluster: string }) => (await import('./roles/agent.js')).agent(flags));

const agentOption = (flags: string, description: string): Option => new Option(flags, description).conflicts('push');

hubCommand('join', "Print the install of a member's agent, or with --push make an account in the member.")
  .argument('<namespace/name>', 'the MemberCluster')
  .addOption(agentOption('--image <image>', "the agent's image"))
  .addOption(agentOption('--bus-url <url>', 'where the member reaches the bus (default: NATS_URL)'))
  .addOption(agentOption('--bus-ca <file>', "the authority of the bus's certificate (default: NATS_CA)"))
  .addOption(agentOption('--bus-creds <file>', 'credentials that you issued on your own bus'))
  .option('--rotate', 'issue new credentials, and revoke the earlier ones')
  .option('--bundles', "grant an administrator's rights in the member, which bundles need")
  .option('--no-bundles', 'take those rights away (default: leave them as they are)')
  .addOption(
    new Option('--rbac-only', 'for a member that has joined: print only its RBAC, to apply in the member').conflicts([
      'image',
      'busUrl',
      'busCa',
      'busCreds',
      'rotate',
      'push',
    ]),
  )
  .option('--push', 'print an imported MemberCluster and its Secret, for the hub')
  .option('--member-context <name>', "with --push: the member's context in the kubeconfig")
  .option('--member-url <url>', "with --push: where the hub reaches the member (default: the context's server)")
  .option(
    '--expires <duration>',
    'with --push: the lifetime of each token, which the hub renews, or never (default: 30d)',
  )
  .option('--revoke', 'with --push: end all earlier tokens at once, as after a leak')
  .action(async (target: string, flags: JoinFlags) => (await import('./join/index.js')).join(target, flags));

const FUNCTIONS_HELP =
  'built-in functions by name, or files of your own (default: the roles and all built-in functions)';
const functionChoice = (): Option =>
  new Option('--functions <names>', 'the built-in functions of the install, with commas, or "none" (default: all)');

program
  .command('manifests')
  .description('Print an install for the hub. It holds no secret, and needs no cluster.')
  .argument('[function...]', FUNCTIONS_HELP)
  .option('--image <image>', 'an image whose entry point is clusterbus, with your files if you give any')
  .addOption(functionChoice())
  .option('--knative', 'run the functions as Knative Services, behind the dispatcher')
  .addOption(new Option('--keda', 'scale the functions by their backlog').conflicts(['knative', 'busUrl']))
  .option('--bus-url <url>', 'use this NATS of your own, in place of the three nodes that come with the install')
  .option('--bus-tls', 'use TLS on the bus, with the Secret clusterbus-bus-tls')
  .option('--propagate <resource>', 'let Propagations name this, such as deployments.apps (can be repeated)', collect)
  .option('--env <name=value>', 'set a variable in each role and function (can be repeated)', collect)
  .option('--no-disruption-budgets', 'leave out the PodDisruptionBudgets, as for a hub with one node')
  .option('--crds', 'print only what outlives an install: the CRDs and the namespace')
  .addOption(
    new Option(
      '--pod-security <level>',
      'with --crds: the level that the namespace enforces (default: baseline)',
    ).choices(['baseline', 'restricted']),
  )
  .option('--check', "with files and --crds: fail unless the hub confirms that they replace nobody else's CRD")
  .option('--no-check', 'with files and --crds: do not ask the hub (default: ask it if it can be reached)')
  .option('--context <name>', "the hub's context in the kubeconfig, which implies --check")
  .addOption(
    new Option('--default-propagation', 'print only the Propagation that sends every namespace').conflicts('crds'),
  )
  .action(async (sources: string[], flags: object) => (await import('./manifests.js')).manifests(sources, flags));

const credentials = program.command('credentials').description('Issue credentials for the bus.');
const credentialsCommand = (name: string, description: string): Command =>
  credentials.command(name).description(description).option('--context <name>', "the hub's context in the kubeconfig");
const expires = (): Option => new Option('--expires <duration>', 'how long they last, such as 90d (default: for ever)');

credentialsCommand('install', "Write an install's Secrets to the hub. Keys that are there stay.")
  .argument('[function...]', FUNCTIONS_HELP)
  .addOption(functionChoice())
  .action(async (sources: string[], flags: object) => (await import('./credentials.js')).install(sources, flags));

credentialsCommand('subscriber', 'Print read-only credentials.')
  .argument('<name>', "names the subscriber in the bus's logs")
  .addOption(expires())
  .action(async (name: string, flags: object) => (await import('./credentials.js')).subscriber(name, flags));

credentialsCommand('admin', 'Print credentials that may do anything, for commands such as status and retry.')
  .addOption(expires())
  .action(async (flags: object) => (await import('./credentials.js')).admin(flags));

credentials
  .command('permissions')
  .description('Print the users to make on a bus of your own, as JSON.')
  .argument('[function...]', FUNCTIONS_HELP)
  .addOption(functionChoice())
  .action(async (sources: string[], flags: object) => (await import('./credentials.js')).permissions(sources, flags));
