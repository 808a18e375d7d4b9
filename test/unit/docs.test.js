// What can be checked of the manual without a server. docs.slow.test.js runs its samples.
import { existsSync, readFileSync } from 'node:fs';
import { CLI, launch, resultOf } from '../support/command.js';
import { blocksOf, linksOf, PAGES, proseOf } from '../support/markdown.js';

const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link leads to a file and a heading that exist', () => {
  const links = PAGES.flatMap(linksOf);
  expect(links.length).toBeGreaterThan(PAGES.length);
  const broken = ({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  expect(links.filter(broken)).toEqual([]);
});

test('the README lists every page', () => {
  const readme = readFileSync('README.md', 'utf8');
  expect(PAGES.filter((page) => page !== 'README.md' && !readme.includes(`](${page})`))).toEqual([]);
});

test('every command and flag in a sample exists, and every command is in the reference', async () => {
  const help = async (...words) => (await resultOf(launch(process.execPath, [CLI, ...words, '--help']))).stdout;
  const commandsIn = (text) =>
    [...(text.split('\nCommands:')[1] ?? '').matchAll(/^ {2}([a-z][a-z-]*)/gm)].map(([, name]) => name);
  const commands = commandsIn(await help()).filter((name) => name !== 'help');
  const helps = {};
  for (const name of commands) {
    helps[name] = await help(name);
    for (const inner of commandsIn(helps[name])) helps[name] += await help(name, inner);
  }
  const calls = PAGES.flatMap(blocksOf)
    .filter(({ language }) => ['sh', 'console'].includes(language))
    .flatMap(({ text, where }) =>
      [...text.replaceAll('\\\n', ' ').matchAll(/(?:^|\$ |npx |\| )clusterbus ([a-z][a-z-]*)([^|#>&\n]*)/gm)].map(
        ([, command, rest]) => ({ where, command, flags: rest.match(/(?<= )--?[a-zA-Z][\w-]*/g) ?? [] }),
      ),
    );
  expect(calls.length).toBeGreaterThan(commands.length);
  const known = (command, flag) => new RegExp(` ${flag}[ ,\n]`).test(helps[command]);
  expect(calls.filter(({ command, flags }) => !helps[command] || !flags.every((flag) => known(command, flag)))).toEqual(
    [],
  );
  const reference = proseOf('docs/reference/commands.md');
  expect(commands.filter((name) => !new RegExp(`\`${name}[ \`]`).test(reference))).toEqual([]);
});
