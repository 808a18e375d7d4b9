// Each command that clusterbus prints, or that the manual gives, must be one that the real parser accepts.
import { readFileSync } from 'node:fs';
import { program } from '../../../dist/src/cli/program.js';
import { PAGES } from '../../support/markdown.js';
import { commandsInCode, commandsInMessage, commandsInPage, filesIn } from '../../support/printed-commands.js';

const NAMES = program.commands.map((command) => command.name());
/** Strings that begin as a command does, and are only labels. */
const LABELS = { 'src/model/cause.ts': 'retry', 'src/install/credentials/agent-credentials.ts': 'agent' };
/** What a mention may leave out. */
const INCOMPLETE = /missing required argument|required option|argument missing| needs? --|outputHelp/;

(function disarm(command) {
  command.configureOutput({ writeOut: () => undefined, writeErr: () => undefined });
  if (command.commands.length === 0) command.action(() => undefined);
  command.commands.forEach(disarm);
})(program);

/** Why the command would exit with 2 before it does anything. */
function refusalOf(words) {
  try {
    // N is the manual's word for any number.
    program.parse(
      words.map((word) => (word === 'N' ? '1' : word)),
      { from: 'user' },
    );
    return undefined;
  } catch (error) {
    return error.exitCode === 0 ? undefined : error.message;
  }
}

const refused = (commands) =>
  commands.flatMap(({ where, words, isMention }) => {
    const refusal = refusalOf(words);
    return refusal && !(isMention && INCOMPLETE.test(refusal)) ? [`${where}: ${words.join(' ')}: ${refusal}`] : [];
  });

test('every command in a message parses', () => {
  const commands = ['src', 'functions', 'ui', 'scripts', 'examples']
    .flatMap((folder) => filesIn(folder, /\.(tsx?|m?js)$/))
    .flatMap((file) => commandsInCode(file, NAMES).filter(({ words }) => LABELS[file] !== words[0]));
  expect(commands.length).toBeGreaterThan(60);
  expect(refused(commands)).toEqual([]);
});

test("every command in the alerts and the chart's notes parses", () => {
  const commands = [...filesIn('infra/monitoring', /\.yaml$/), ...filesIn('infra/chart', /\.txt$/)].flatMap((where) =>
    commandsInMessage(readFileSync(where, 'utf8'), NAMES).map((words) => ({ where, words })),
  );
  expect(commands.length).toBeGreaterThan(3);
  expect(refused(commands)).toEqual([]);
});

test('every command in the manual parses', () => {
  const commands = PAGES.flatMap(commandsInPage);
  expect(commands.length).toBeGreaterThan(100);
  expect(refused(commands)).toEqual([]);
});

test.each([
  [`'use "clusterbus join a/b --push" for that'`, 'needs --member-context'],
  [`'"clusterbus plan" lists them'`, "required option '-f"],
  [`'see "clusterbus stauts"'`, 'unknown command'],
  [`'run "clusterbus ' + 'resume"'`, 'missing required argument'],
  ['`clusterbus join ${name} --rbac-only${all ? " --rotate" : ""}`', 'cannot be used with'],
  [`['clusterbus status', '--timeout', time].join(' ')`, 'the limit of --wait'],
  [`say(\`wait: \${hint('clusterbus tail --no-follow')}\`)`, 'needs --since'],
  [`'first run clusterbus doctor --all, and wait'`, 'unknown option'],
])('a wrong command is found in %s', (code, refusal) => {
  expect(refused(commandsInCode('sample.ts', NAMES, code))).toEqual([expect.stringContaining(refusal)]);
});
