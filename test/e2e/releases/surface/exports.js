import { pathToFileURL } from 'node:url';
import ts from 'typescript';
import { succeed } from '../../../support/checkout.js';
import { entriesOf, manifestOf } from '../package.js';
import { Surface } from './surface.js';

/** A limit on nesting, because a generic type can expand for ever. */
const DEEPEST = 9;
const PRIMITIVE = ts.TypeFlags.String | ts.TypeFlags.Number | ts.TypeFlags.Literal;

/**
 * If one side supplies a function, the other supplies its arguments. A new requirement breaks only what the user
 * supplies.
 */
const OTHER_SIDE = { user: 'package', package: 'user', either: 'either' };

/** The values that a program gets by importing the package. */
export async function valuesOf(dir) {
  const surface = new Surface();
  for (const path of Object.keys(manifestOf(dir).exports)) surface.offer(`the path ${path}`);
  const script = `for (const [name, value] of Object.entries(await import(process.argv[1])))
    console.log(name + ': ' + typeof value);`;
  for (const { name, code } of entriesOf(dir)) {
    const args = ['--input-type=module', '--eval', script, pathToFileURL(code).href];
    const printed = await succeed(dir, [process.execPath, ...args]);
    for (const line of printed.trim().split('\n')) surface.offer(`${name} ${line}`);
  }
  return surface;
}

/** Each exported type and the type of each value, down to members and arguments: `clusterbus type Context.send(2).adopt`. */
export function typesOf(dir) {
  const entries = entriesOf(dir);
  const options = { strict: true, module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2023, types: [] };
  const program = ts.createProgram({ rootNames: entries.map(({ types }) => types), options });
  const checker = program.getTypeChecker();
  const surface = new Surface();
  const describe = typeDescriber(checker, surface);
  for (const { name, types } of entries) {
    for (const exported of checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(types)))) {
      const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
      if (symbol.flags & ts.SymbolFlags.Value)
        describe(checker.getTypeOfSymbol(symbol), `${name} ${exported.name}`, 'package');
      if (symbol.flags & ts.SymbolFlags.Type)
        describe(checker.getDeclaredTypeOfSymbol(symbol), `${name} type ${exported.name}`, 'either');
    }
  }
  return surface;
}

/** Whether the language or a library declares it. */
const isForeign = (symbol) =>
  symbol?.declarations?.some((each) => each.getSourceFile().fileName.includes('/node_modules/')) ?? false;

function typeDescriber(checker, surface) {
  /** `outer` lists the types that contain this one. */
  function describe(type, path, supplier, outer = []) {
    surface.offer(path);
    if (outer.length >= DEEPEST || outer.includes(type)) return;
    const inner = (each, step, by = supplier) => describe(each, path + step, by, [...outer, type]);
    const present = checker.getNonNullableType(type);
    const choices = present.isUnion() ? present.types : [present];
    for (const choice of choices) {
      // `Name extends string` takes any string.
      const widest = (choice.isTypeParameter() && checker.getBaseConstraintOfType(choice)) || choice;
      if (widest.flags & PRIMITIVE) surface.offer(`${path}: ${checker.typeToString(widest)}`);
      if (!(choice.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection))) continue;
      // Describe a library's generic type by its argument, such as the items of an array or the result of a promise.
      const parts = choice.isIntersection() ? choice.types : [choice];
      if (parts.every((part) => isForeign(part.symbol) && part.objectFlags & ts.ObjectFlags.Reference))
        for (const argument of parts.flatMap((part) => checker.getTypeArguments(part).slice(0, 1)))
          inner(argument, '<>');
      else for (const index of checker.getIndexInfosOfType(choice)) inner(index.type, '[]');
      for (const member of choice.getProperties()) {
        if (isForeign(member) || /^(#|__)/.test(member.name)) continue;
        inner(checker.getTypeOfSymbol(member), `.${member.name}`);
        if (supplier === 'user' && choices.length === 1 && !(member.flags & ts.SymbolFlags.Optional))
          surface.demand(path, `${path}.${member.name} is required`);
      }
      const signatures = isForeign(choice.symbol)
        ? []
        : [...choice.getCallSignatures(), ...choice.getConstructSignatures()];
      for (const signature of signatures) {
        const parameters = signature.parameters.map((each) => checker.getTypeOfSymbol(each));
        // What one overload requires, another may not.
        const caller = signatures.length === 1 ? OTHER_SIDE[supplier] : 'either';
        for (const [index, parameter] of parameters.entries()) inner(parameter, `(${index})`, caller);
        // A function may return what it was given, as defineFunction does.
        const result = signature.getReturnType();
        const given = parameters.flatMap((each) => (each.isIntersection() ? each.types : [each]));
        const isGiven = parameters.includes(result) || given.some(({ target }) => target && target === result.target);
        inner(result, '()', isGiven ? 'either' : supplier);
      }
      if (supplier !== 'package' || signatures.length === 0) continue;
      const least = Math.min(...signatures.map(({ minArgumentCount }) => minArgumentCount));
      for (let index = 0; index < least; index++) surface.demand(path, `${path}(${index}) is required`);
    }
  }
  return describe;
}
