import { failed, verify } from './oracle.js';
import { Storm } from './storm.js';
import { Testbed } from './testbed.js';

/**
 * The time between checks. An emptied bus is rebuilt from the hub, which could repair an earlier mistake and hide it.
 */
const ROUND = 60_000;
const MAX_COMPLAINTS = 8;

const sum = (counts) => [...counts.values()].reduce((total, count) => total + count, 0);

/** One chaos run. Resolves with whether it passed, once all its processes have ended. */
export async function chaos(plan, signal) {
  const testbed = new Testbed();
  const storm = new Storm(testbed, plan);
  const began = performance.now();
  const say = (text) => {
    console.log(`${String(Math.round((performance.now() - began) / 1000)).padStart(4)} s  ${text}`);
    testbed.note(text);
  };
  try {
    say(`Seed ${plan.seed}: starting a hub, a bus and three members`);
    await testbed.start();
    const verdicts = await runRounds(testbed, storm, plan, say, signal);
    report(testbed, storm, plan, verdicts);
    if (verdicts.some(failed)) console.log(`\nThe logs are in ${await testbed.keepLogs()}`);
    return !verdicts.some(failed);
  } finally {
    await testbed.stop();
  }
}

/** Runs all rounds. Returns the verdicts on the fleet at rest, or the first verdicts that include a violation. */
async function runRounds(testbed, storm, { minutes, patience, checks, setUp, tearDown, operate }, say, signal) {
  const anyTime = checks.filter(({ atRest }) => !atRest);
  const check = async (when, which) => {
    say(`Checking ${when}`);
    const verdicts = await verify(testbed, which, { patience, operate }, signal);
    for (const restore of testbed.restores) restore.settledAt = Math.min(restore.settledAt, Date.now());
    return verdicts.map((verdict) => ({ ...verdict, when }));
  };

  signal.throwIfAborted();
  for (const step of setUp) await step(testbed);
  let verdicts = await check('before any fault', anyTime);
  const rounds = Math.ceil((minutes * 60_000) / ROUND);
  for (let round = 1; round <= rounds && !verdicts.some(failed); round++) {
    say(`Round ${round} of ${rounds}: changes and faults`);
    await storm.run((minutes * 60_000) / rounds, signal);
    verdicts = await check(`after round ${round}`, anyTime);
  }
  if (!verdicts.some(failed)) verdicts = await check('at rest', checks);
  if (verdicts.some(failed)) return verdicts;

  for (const step of tearDown) await step(testbed);
  let last = await check('with the fleet deleted', anyTime);
  if (!last.some(failed)) {
    await Promise.all(testbed.replicas.map((replica) => replica.stop()));
    last = await check('with the roles stopped', anyTime);
  }
  say('Done');
  // The history has grown since the fleet was at rest, so its checks' latest verdicts are the ones that count.
  return last.some(failed)
    ? last
    : [...verdicts.filter((each) => !each.history), ...last.filter((each) => each.history)];
}

function report(testbed, { counts }, { seed, minutes }, verdicts) {
  for (const [title, each] of Object.entries({ Changes: counts.changes, Faults: counts.faults })) {
    console.log(`\n${title}: ${sum(each)}`);
    for (const [name, count] of [...each].sort()) console.log(`${String(count).padStart(6)}  ${name}`);
  }
  console.log('\nChecks:');
  for (const { name, checked, complaints, when } of verdicts) {
    console.log(complaints.length > 0 ? `  FAIL  ${name}, ${when}:` : `    ok  ${name}: ${checked}`);
    for (const complaint of complaints.slice(0, MAX_COMPLAINTS)) console.log(`          ${complaint}`);
    if (complaints.length > MAX_COMPLAINTS) console.log(`          and ${complaints.length - MAX_COMPLAINTS} more`);
  }
  const row = {
    Seed: seed,
    Minutes: minutes,
    Changes: sum(counts.changes),
    Faults: sum(counts.faults),
    'Kinds of fault': counts.faults.size,
    'Role restarts': testbed.replicas.reduce((total, { processes }) => total + processes.length - 1, 0),
    Violations: verdicts.flatMap(({ complaints }) => complaints).length,
  };
  console.log(`\n| ${Object.keys(row).join(' | ')} |\n| ${Object.values(row).join(' | ')} |`);
}
