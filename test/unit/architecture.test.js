import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import ts from 'typescript';
import { builtInNames, loadFunctions } from '../../dist/src/runtime/loading/load.js';
import { importProblem } from '../../scripts/layers.js';

const sourcesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => `${folder}/${file}`);

const read = (file) => readFileSync(file, 'utf8');

/** The text of each string literal in some code. Comments and types have none. */
function literalsIn(code) {
  const literals = [];
  const visit = (node) => {
    if (ts.isLiteralTypeNode(node)) return;
    if (ts.isStringLiteralLike(node)) literals.push(node.text);
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile('source.ts', code, ts.ScriptTarget.Latest));
  return literals;
}

describe('the core names no built-in function', () => {
  test('the search finds literals in code, and nothing in comments', () => {
    expect(literalsIn("// 'a'\nload(['b'], `c`, { 'd': 1 });")).toEqual(['b', 'c', 'd']);
  });

  test("no string in src/ is a built-in function's name", async () => {
    const names = (await loadFunctions(builtInNames())).map(({ definition }) => definition.name);
    expect(names).toEqual(expect.arrayContaining(['provision', 'fan-out', 'fan-out-status']));
    const found = sourcesIn('src').flatMap((file) =>
      literalsIn(read(file))
        .filter((text) => names.includes(text))
        .map((text) => `${file}: ${text}`),
    );
    expect(found).toEqual([]);
  });
});

describe('imports point one way', () => {
  test.each([
    ['downward', 'src/cli/plan.ts', '../inspect/plan/plan.js'],
    ['within a folder', 'src/inspect/plan/plan.ts', '../open-hub.js'],
    ['within a role', 'src/roles/watcher/index.ts', './a/b.js'],
    ['a confined library where it belongs', 'src/platform/nats/bus.ts', 'nats'],
    ['a library whose name begins like a confined one', 'src/cli/plan.ts', 'nats-like'],
    ['the package from a function', 'functions/broker/index.ts', 'clusterbus'],
    ["a function's own file", 'functions/broker/index.ts', './names.js'],
  ])('allowed: %s', (_, path, specifier) => {
    expect(importProblem(path, specifier)).toBeUndefined();
  });

  test.each([
    ['upward', 'src/model/decide.ts', '../runtime/run/run.js', 'src/model may not import src/runtime'],
    ['sideways in a layer', 'src/dev/stack.ts', '../inspect/kinds.js', 'src/dev may not import src/inspect'],
    ['between roles', 'src/roles/worker/index.ts', '../watcher/index.js', 'may not import src/roles/watcher'],
    ['a function from the core', 'src/cli/plan.ts', '../../functions/fan-out/preview.js', 'functions/fan-out'],
    ['a confined library', 'src/cli/tail.ts', 'nats', 'may import nats'],
    ['a path in a confined library', 'src/runtime/a.ts', 'protobufjs/minimal.js', 'may import protobufjs'],
    ['a confined library from a function', 'functions/broker/index.ts', '@kubernetes/client-node', 'src/platform/'],
    ['src from a function', 'functions/broker/index.ts', '../../src/sdk/kind.js', "imports only 'clusterbus'"],
    ['another function', 'functions/broker/index.ts', '../fan-out/index.js', "imports only 'clusterbus'"],
  ])('refused: %s', (_, path, specifier, problem) => {
    expect(importProblem(path, specifier)).toContain(problem);
  });

  test('no source file switches the rule off', () => {
    // A directive switches it off if it names the rule, or if it names no rule at all.
    const directive = /clusterbus\/layers|eslint-disable(-next-line|-line)?\s*(--|\*\/|$)/m;
    const sources = [...sourcesIn('src'), ...sourcesIn('functions')];
    expect(sources.filter((file) => directive.test(read(file)))).toEqual([]);
  });
});

test("each folder of src/ is described, by its own README.md or index.ts, or by its parent's", () => {
  const descriptionOf = (folder) => {
    const [readme, index] = ['README.md', 'index.ts'].map((name) => `${folder}/${name}`);
    if (existsSync(readme)) return read(readme);
    return existsSync(index) ? /^(\/\/.*\n)*/.exec(read(index))[0] : '';
  };
  const folders = new Set(sourcesIn('src').map(dirname));
  const isDescribed = (folder) =>
    descriptionOf(folder) || descriptionOf(dirname(folder)).includes(`${basename(folder)}/`);
  expect([...folders].filter((folder) => !isDescribed(folder))).toEqual([]);
});
