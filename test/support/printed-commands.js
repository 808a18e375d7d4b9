// Finds the `clusterbus …` commands in the code's messages and in the manual.
import { readdirSync, readFileSync } from 'node:fs';
import ts from 'typescript';
import { blocksOf, proseOf } from './markdown.js';

/** Stands for a value that is known only at run time. It is valid as a name and as a number. */
const VALUE = '1';

export const filesIn = (folder, pattern) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => pattern.test(name) && !name.includes('node_modules'))
    .map((name) => `${folder}/${name}`);

const isConcatenation = (node) => ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.PlusToken;
const isJoin = (node) =>
  ts.isCallExpression(node) &&
  node.expression.name?.text === 'join' &&
  ts.isArrayLiteralExpression(node.expression.expression) &&
  node.arguments[0]?.text === ' ';
const isText = (node) =>
  ts.isStringLiteralLike(node) ||
  ts.isJsxText(node) ||
  ts.isTemplateExpression(node) ||
  isConcatenation(node) ||
  isJoin(node);

/** Every combination of one text from each part, up to a number that no message with a command reaches. */
const combined = (parts, separator = '') =>
  parts.reduce((all, part) => all.flatMap((start) => part.map((end) => start + separator + end)).slice(0, 64));

/** The texts that an expression can give. Each branch of a condition gives its own. */
function textsOf(node) {
  if (ts.isStringLiteralLike(node) || ts.isJsxText(node)) return [node.text];
  if (ts.isParenthesizedExpression(node)) return textsOf(node.expression);
  if (ts.isConditionalExpression(node)) return [node.whenTrue, node.whenFalse].flatMap(textsOf);
  if (isConcatenation(node)) return combined([node.left, node.right].map(textsOf));
  if (isJoin(node)) {
    const elements = node.expression.expression.elements.filter((element) => !ts.isSpreadElement(element));
    return elements.length > 0 ? combined(elements.map(textsOf), ' ') : [VALUE];
  }
  if (ts.isTemplateExpression(node)) {
    const spans = node.templateSpans.flatMap(({ expression, literal }) => [textsOf(expression), [literal.text]]);
    return combined([[node.head.text], ...spans]);
  }
  // `dev` prints the path of its own command, from a variable of this name.
  return [ts.isIdentifier(node) && node.text === 'clusterbus' ? 'clusterbus' : VALUE];
}

/** A command's words, up to where the shell would go on with something else. A substitution is one word. */
function wordsOf(line) {
  const [command] = line.replace(/"?\$\([^)]*\)"?|\{\{.*?\}\}/g, VALUE).split(/\s[|&#>]|\s[2<]>|\s<\s|[;)]/);
  return (command.match(/"[^"]*"|'[^']*'|\S+/g) ?? []).map((word) => word.replace(/^(["'])(.*)\1$/, '$2'));
}

/**
 * The commands in a message: what is in quotes, a line that begins as a command does, and a command with flags in the
 * middle of a sentence. `names` tells such a command from a sentence about clusterbus.
 */
export function commandsInMessage(text, names) {
  const name = `(?:${names.join('|')})(?![\\w-])`;
  const forms = [
    /"clusterbus ([^"\n]+)"/g,
    new RegExp(`^\\s*clusterbus (${name}.*)`, 'gm'),
    new RegExp(`\\w[:,]? clusterbus (${name}(?: \\S+)?(?: --?[a-z][\\w-]*(?: [A-Z1]\\S*)?)+)`, 'g'),
  ];
  return forms.flatMap((form) => [...text.matchAll(form)].map(([, line]) => wordsOf(line)));
}

/** Returns `{ where, words }` for each command in the strings of a source file. */
export function commandsInCode(file, names, text = readFileSync(file, 'utf8')) {
  if (!/clusterbus[ }]/.test(text)) return [];
  const source = ts.createSourceFile(file, text, ts.ScriptTarget.Latest);
  const found = [];
  const visit = (node, isPartOfText) => {
    if (isText(node) && !isPartOfText) {
      const where = `${file}:${source.getLineAndCharacterOfPosition(node.getStart(source)).line + 1}`;
      found.push(...textsOf(node).flatMap((each) => commandsInMessage(each, names).map((words) => ({ where, words }))));
    }
    const parts = isJoin(node) ? node.expression.expression.elements : undefined;
    if (parts) for (const part of parts) visit(part, true);
    else {
      const passesText =
        ts.isTemplateSpan(node) || ts.isConditionalExpression(node) || ts.isParenthesizedExpression(node);
      ts.forEachChild(node, (child) => visit(child, isText(node) || (isPartOfText && passesText)));
    }
  };
  visit(source, false);
  return found;
}

/** The same for a page. `isMention` marks a command in a sentence that does not tell the reader to run it. */
export function commandsInPage(page) {
  const samples = blocksOf(page)
    .filter(({ language }) => ['sh', 'console'].includes(language))
    .flatMap(({ text, where }) =>
      [...text.replaceAll('\\\n', ' ').matchAll(/(?:^\s*|\$ |npx |\| |&& |=\S+ )clusterbus (.+)/gm)].map(
        ([, line]) => ({
          where,
          words: wordsOf(line),
        }),
      ),
    );
  const inline = [...proseOf(page).matchAll(/([Rr]un )?`(?:npx )?clusterbus ([^`]+)`/g)].map(([, run, line]) => ({
    where: page,
    words: wordsOf(line.replaceAll('\\|', '|')),
    isMention: !run,
  }));
  return [...samples, ...inline];
}
