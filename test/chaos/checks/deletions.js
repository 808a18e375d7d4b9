// These check the requests and not the outcome, because drift repair would put back what was wrongly deleted.
import { ADDON } from '../changes/addon.js';
import { keyOf } from '../hub.js';

/** The inventory's own ConfigMaps come and go. A bundle's marker is kept beside them, and must stay. */
const isInventory = (path) =>
  /^\/api\/v1\/namespaces\/clusterbus-system\/configmaps\/(?!clusterbus-bundle-)/.test(path);
const isOfBundle = (path) => path.startsWith(`/api/v1/namespaces/${ADDON}/`);

/** Each DELETE that a member's proxy saw: `{ link, member, path, at }`. */
function deletionsOf({ members, agentMember, replicas }) {
  const links = [
    ...members.map(({ name, place, proxy }) => [name, place, proxy]),
    ...replicas.filter(({ role }) => role === 'agent').map(({ name, hub }) => [name, agentMember.place, hub]),
  ];
  return links.flatMap(([link, place, { requests }]) =>
    requests
      .filter(({ method, path }) => method === 'DELETE' && !isInventory(path))
      .map(({ path, at }) => ({ link, member: keyOf({ metadata: place }), path, at })),
  );
}

/** The restore that had made the hub forget the object by the time of its deletion. */
const lossBefore = ({ restores }, { path, at }) => restores.find((each) => each.lost.has(path) && each.at <= at);

function verifyDropped(testbed, hub, complain) {
  const deletions = deletionsOf(testbed);
  for (const deletion of deletions) {
    const { link, path, at } = deletion;
    // A restore brings back what was deleted since the backup, but the task to delete it may be on its way already.
    const wasDropped = ({ revived, settledAt }) => at < settledAt && revived.has(path);
    if (!testbed.dropped.has(path) && !testbed.restores.some(wasDropped) && !lossBefore(testbed, deletion))
      complain(`${link}: DELETE ${path}`);
  }
  return `${deletions.length} deletions, ${deletions.filter(({ path }) => isOfBundle(path)).length} of them by a bundle`;
}

/** A hold's message names its first objects, and counts the others. A bundle's holds are released by themselves. */
const mayCover = ({ message, bundle }, path) =>
  isOfBundle(path) === (bundle === ADDON) && new RegExp(`\\d more|[ /]${path.split('/').at(-1)}[,.]`).test(message);

function verifyHeld(testbed, hub, complain) {
  const { restores, releases } = testbed;
  let released = 0;
  for (const deletion of deletionsOf(testbed)) {
    const { link, member, path, at } = deletion;
    const restore = lossBefore(testbed, deletion);
    if (!restore) continue;
    if (
      releases.some((each) => each.member === member && restore.at < each.at && each.at <= at && mayCover(each, path))
    )
      released++;
    else complain(`${link}: DELETE ${path}, ${at - restore.at} ms after a restore and without a release`);
  }
  const lost = restores.reduce((sum, each) => sum + each.lost.size, 0);
  return `${restores.length} restores lost ${lost} objects, and ${released} deletions of them followed a release`;
}

export const checks = [
  { name: 'nothing was deleted from a member that the hub still had', history: true, verify: verifyDropped },
  { name: 'nothing that a restore lost was deleted from a member before a release', history: true, verify: verifyHeld },
];
