// Joins the texts that on/off switches lead to into one template, in which each line has the condition that it needs.
import { when } from './actions.js';

/** Every way to set these switches, as objects of booleans. */
export const combinations = ([name, ...rest]) =>
  name === undefined
    ? [{}]
    : combinations(rest).flatMap((others) => [false, true].map((on) => ({ [name]: on, ...others })));

/**
 * `variants` has `{ switches, text }` for every combination, and `conditions` has each switch's template condition.
 * Throws if the result would not give back each text exactly.
 */
export function merge(variants, conditions) {
  const lines = [];
  for (const variant of variants) {
    let position = 0;
    for (const { id, text } of linesOf(variant.text)) {
      let index = lines.findIndex((line, at) => at >= position && line.id === id);
      if (index < 0) lines.splice((index = position), 0, { id, text, variants: [] });
      lines[index].variants.push(variant);
      position = index + 1;
    }
  }
  return nest(lines.map((line) => ({ text: line.text, needs: conditionsOf(line, variants, conditions) })));
}

/** Puts each run of lines that need a condition into one `if`, with the longest run outermost. */
function nest(lines) {
  let text = '';
  for (let start = 0; start < lines.length;) {
    const endOf = (condition) => {
      const end = lines.findIndex(({ needs }, at) => at > start && !needs.includes(condition));
      return end < 0 ? lines.length : end;
    };
    const [outer] = lines[start].needs.toSorted((a, b) => endOf(b) - endOf(a));
    if (outer === undefined) {
      text += lines[start++].text;
      continue;
    }
    const run = lines.slice(start, endOf(outer));
    text += when(outer, nest(run.map((line) => ({ ...line, needs: line.needs.filter((each) => each !== outer) }))));
    start += run.length;
  }
  return text;
}

/** A line's `id` is the same in each variant: its object, the lines that it is nested in, and its text. */
function linesOf(text) {
  const depthOf = (line) => line.search(/\S/);
  return text.split(/^(?=---$)/m).flatMap((document) => {
    const object = document.match(/^(kind| {2}name): .*/gm)?.slice(0, 2);
    let path = [];
    return (document.match(/.*\n/g) ?? []).map((line) => {
      path = [...path.filter((above) => depthOf(above) < depthOf(line)), line];
      return { id: JSON.stringify([object, path]), text: line };
    });
  });
}

/** The conditions that together hold for just the variants that have the line. */
function conditionsOf(line, all, conditions) {
  const [{ switches: first }] = line.variants;
  const fixed = Object.keys(conditions).filter((name) =>
    line.variants.every(({ switches }) => switches[name] === first[name]),
  );
  if (line.variants.length !== all.length / 2 ** fixed.length)
    throw new Error(`this line of the chart would need an "or" of switches: ${line.id}`);
  return fixed.map((name) => (first[name] ? conditions[name] : `not ${conditions[name]}`));
}
