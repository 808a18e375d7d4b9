import { readdirSync } from 'node:fs';

/**
 * Loads every file in changes/, faults/ and checks/. A file may export any of these:
 *
 * - `setUp(testbed)` runs once before the first change, and `tearDown(testbed)` deletes what the file has made.
 * - `operate(testbed)` does what a human operator would, such as fixing a typo. It runs before the checks are repeated.
 * - `changes`: a list of `{ name, weight, make(testbed, random) }`. `make` returns the object that it changed, or
 *   nothing if there was none.
 * - `faults`: a list of `{ name, targets(testbed), inject(target, { testbed, random, wait }) }`. A target has a `name`,
 *   and may list the names of its `parts`. Each name gets one fault at a time. `inject` resolves once it has undone
 *   the fault, with `false` if it did nothing. Faults with `first: true` come before the others, so a short run has them.
 * - `checks`: a list of `{ name, verify(testbed, hub, complain) }`. `verify` calls `complain` for each violation, and
 *   returns a few words on what it compared. A check is repeated until it passes, unless it has `history: true`,
 *   because waiting cannot change the past. A check with `atRest: true` runs only after the last round.
 */
export async function load() {
  const modules = [];
  for (const folder of ['changes', 'faults', 'checks']) {
    const files = readdirSync(new URL(folder, import.meta.url)).filter((file) => file.endsWith('.js'));
    for (const file of files.sort()) modules.push(await import(`./${folder}/${file}`));
  }
  const all = (name) => modules.flatMap((module) => module[name] ?? []);
  return Object.fromEntries(
    ['setUp', 'tearDown', 'operate', 'changes', 'faults', 'checks'].map((name) => [name, all(name)]),
  );
}
