import { type Command, InvalidArgumentError, Option } from 'commander';

function revisionNumber(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a number from 1, as "clusterbus rollout history NAME" shows it.');
}

/** Declares `clusterbus rollout`. Like every command, each imports its code only when it is called. */
export function declareRollout(program: Command, output: () => Option): void {
  const rollout = program.command('rollout').description('Follow and steer the rollout of a FleetBundle.');
  const command = (name: string, description: string): Command =>
    rollout
      .command(name)
      .description(description)
      .argument('<name...>', 'the FleetBundle, as NAME or fleetbundle/NAME')
      .usage('[options] <name>')
      .option('--context <name>', "the hub's context in the kubeconfig");

  command('status', 'Follow the rollout to its end. Exit 0 if it is complete and healthy, and otherwise 1.')
    .option('--revision <n>', 'fail if the newest revision is another one', revisionNumber)
    .option('--timeout <duration>', 'how long to follow it (default: no limit)')
    // These are kubectl's spellings. An optional value would swallow the name in "-w NAME".
    .addOption(new Option('--watch=false', 'only show where it stands now').implies({ once: true }))
    .addOption(new Option('--no-watch').hideHelp().implies({ once: true }))
    .addOption(new Option('-w, --watch=true').hideHelp())
    .addOption(new Option('--watch').hideHelp())
    .addOption(output())
    .action(async (words: string[], flags: object) => (await import('./status.js')).status(words, flags));

  command('history', 'List the last revisions, and how each ended.')
    .addOption(output())
    .action(async (words: string[], flags: object) => (await import('./history.js')).history(words, flags));

  command('approve', 'Let a wave begin that waits for approval. The approval fits one revision only.')
    .option('--revision <n>', 'fail if the newest revision is another one', revisionNumber)
    .option('--wave <name>', 'this wave, even before its turn (default: the one that waits)')
    .option('-y, --yes', 'do not ask on a terminal; implied by --revision')
    .action(async (words: string[], flags: object) => (await import('./approve.js')).approve(words, flags));

  command('pause', 'Admit no more members. Repair goes on.').action(async (words: string[], flags: object) =>
    (await import('./pause.js')).setPaused(words, true, flags),
  );

  command('resume', 'Let a paused rollout go on.').action(async (words: string[], flags: object) =>
    (await import('./pause.js')).setPaused(words, false, flags),
  );

  command('undo', "Roll out an earlier revision's template as a new revision, until the template is next edited.")
    .addOption(
      new Option('--to, --to-revision <n>', 'that revision (default: the last other one that was complete)').argParser(
        revisionNumber,
      ),
    )
    .action(async (words: string[], flags: object) => (await import('./undo.js')).undo(words, flags));
}
