import { find, isLive, keyOf } from '../hub.js';

function verifyNoneStuck(testbed, hub, complain) {
  const objects = Object.entries(hub).flatMap(([plural, all]) => all.map((object) => [plural, object]));
  for (const [plural, object] of objects) {
    const { namespace, name, finalizers = [] } = object.metadata;
    const say = (text) =>
      complain(`${plural} ${keyOf(object)} ${text}: its finalizers are ${JSON.stringify(finalizers)}`);
    const needs = (gadget) => isLive(gadget) && gadget.metadata.namespace === namespace && gadget.spec.holds === name;
    const holders = plural === 'secrets' ? hub.gadgets.filter(needs).length : 0;
    const holds = finalizers.filter((each) => each.startsWith('gadget.')).length;
    const own = { gadgets: 'clusterbus.io/gadget', memberclusters: 'clusterbus.io/provision' }[plural];

    // A Secret that is being deleted stays for the Gadgets that already held it, and accepts no new finalizer.
    if (holds > holders || (isLive(object) && holds < holders)) say(`is needed by ${holders} Gadgets`);
    else if (!isLive(object) && holds === 0) say('is stuck in deletion');
    else if (isLive(object) && own && !finalizers.includes(own)) say('lacks its finalizer');
  }
  return `${objects.length} objects`;
}

/** The Gadget function's work log has each Gadget that it worked on, the Secret that it held, and each cleanup. */
function verifyCleanups({ forced, forgotten }, hub, complain) {
  const worklog = find(hub.configmaps, { namespace: 'default', name: 'worklog' }).data ?? {};
  let count = 0;
  for (const [entry, name] of Object.entries(worklog)) {
    const [what, uid] = entry.split('.');
    if (what !== 'made' || forced.has(uid) || hub.gadgets.some(({ metadata }) => metadata.uid === uid)) continue;
    const [held, cleaned] = [worklog[`held.${uid}`], worklog[`cleaned.${uid}`]];
    // A run that outlasts a restore logs its work on a Gadget, or with a Secret, that the hub has forgotten.
    if (forgotten.has(uid)) continue;
    count++;
    if (!cleaned) complain(`Gadget ${name} (${uid}) went without its cleanup`);
    else if (held && held !== cleaned && !forgotten.has(held))
      complain(`Gadget ${name} (${uid}) lost the Secret that it held before its cleanup`);
  }
  return `${count} deleted Gadgets`;
}

export const checks = [
  { name: 'no finalizer is stuck or missing', verify: verifyNoneStuck },
  { name: 'every cleanup happened', verify: verifyCleanups },
];
