import { formsOf } from '../../support/planted.js';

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
  for (const [what, places] of Object.entries({ lines, messages, files, objects })) {
    if (places.length === 0) complain(`there were no ${what} to search`);
    for (const [where, content] of places) if (shows(content)) complain(where);
  }
  if (!shows(JSON.stringify(secrets.map(({ data }) => data))))
    complain('the search finds no value even in the Secrets');
  return `${messages.length} messages, ${files.length} stream files, ${lines.length} log lines, ${objects.length} objects`;
}

export const checks = [{ name: 'no secret value shows', history: true, verify }];
