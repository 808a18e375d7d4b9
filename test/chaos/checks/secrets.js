import { hash } from 'node:crypto';
import { formsOf } from '../../support/planted.js';
import { TOKEN } from '../changes/addon.js';
import { inflatedIn } from '../compressed.js';
import { pathOf } from '../hub.js';

/** What is compressed inside these places. The same content is in many of them, and is listed once. */
function compressedIn(places) {
  const found = new Map();
  for (const [where, content] of places)
    for (const bytes of inflatedIn(content)) found.set(hash('sha1', bytes), [`compressed, in ${where}`, bytes]);
  return [...found.values()];
}

/** The number of values of the bundle's Secret that were written through these proxies. */
function valuesThrough(proxies) {
  const writes = proxies
    .flatMap(({ requests }) => requests)
    .filter(({ path, body }) => body && path.startsWith(pathOf('secrets', { namespace: TOKEN.namespace })));
  return new Set(writes.flatMap(({ body }) => JSON.parse(body).data?.value ?? [])).size;
}

async function verify(testbed, hub, complain) {
  await testbed.saveStreamFiles();
  const forms = [...new Set([...testbed.secrets].flatMap(formsOf))];
  const shows = (content) => forms.some((form) => content.includes(form));
  const { secrets, ...others } = hub;
  const lines = testbed.replicas.flatMap(({ name, processes }) =>
    processes
      .flatMap(({ logs }) => logs.split('\n'))
      .map((line) => [`the log of ${name}: ${line.slice(0, 200)}`, line]),
  );
  const messages = testbed.traffic.map(({ subject, headers, data }) => [
    `a message on ${subject}`,
    subject + headers + data.toString('latin1'),
  ]);
  const files = testbed.streamFiles.map(([path, bytes]) => [`the bus's file ${path}`, bytes]);
  const objects = Object.entries(others).flatMap(([plural, all]) =>
    all.map((object) => [`${plural} ${object.metadata.name} on the hub`, JSON.stringify(object)]),
  );
  const compressed = compressedIn([...lines, ...messages, ...files, ...objects]);
  for (const [what, places] of Object.entries({ lines, messages, files, objects, 'compressed parts': compressed })) {
    if (places.length === 0) complain(`there were no ${what} to search`);
    for (const [where, content] of places) if (shows(content)) complain(where);
  }
  if (!shows(JSON.stringify(secrets.map(({ data }) => data))))
    complain('the search finds no value even in the Secrets');
  const pushed = valuesThrough(testbed.members.map(({ proxy }) => proxy));
  const dialled = valuesThrough(testbed.replicas.filter(({ role }) => role === 'agent').map((agent) => agent.hub));
  return (
    `${messages.length} messages, ${files.length} stream files, ${lines.length} log lines, ${objects.length} objects, ` +
    `${compressed.length} compressed parts; the couriers delivered ${pushed} values of a Secret, and the agents ${dialled}`
  );
}

export const checks = [{ name: 'no secret value shows', history: true, verify }];
