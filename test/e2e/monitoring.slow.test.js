// A real Prometheus scrapes a small fleet, whose roles also send their traces to a loopback receiver.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';
import { freePort } from '../../dist/src/dev/servers/ports.js';
import { COUNTERS, GAUGES, HISTOGRAMS } from '../../dist/src/platform/telemetry/catalog.js';
import { launch, resultOf } from '../support/command.js';
import { findPromtool } from '../support/promtool.js';
import { configMaps, puppetry, widgetCrd } from '../support/puppet.js';
import { useStack } from '../support/stack.js';
import { conditionOf, declareMember, namespace } from '../support/tasks.js';
import { METERED, metricsUrl, otlpReceiver, scrape } from '../support/telemetry.js';
import { tool } from '../support/tools.js';
import { until } from '../support/until.js';

const path = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));
const read = (name) => readFileSync(path(name), 'utf8');
const ALERTS = 'infra/monitoring/alerts.yaml';
const alerts = parse(read(ALERTS)).groups.flatMap(({ rules }) => rules);
const dashboard = JSON.parse(read('infra/monitoring/dashboard.json'));

const stack = useStack({ crds: [widgetCrd] });
const puppet = puppetry(stack);
let promtool, prometheus, receiver, roles, api, sink;
let sinkCode = 202;

const ask = async (what, query) => {
  const answer = await (await fetch(`${api}/${what}?${new URLSearchParams(query)}`)).json();
  if (answer.status !== 'success') throw new Error(`${query?.query}: ${answer.error}`);
  return answer.data;
};
const promtoolSays = (args, input) => resultOf(launch(promtool, args, { input }));

beforeAll(async () => void ([promtool] = await Promise.all([findPromtool(), tool('prometheus')])), 600_000);

beforeAll(async () => {
  receiver = await otlpReceiver();
  sink = createServer((request, response) => request.resume().on('end', () => response.writeHead(sinkCode).end()));
  await once(sink.listen(0, '127.0.0.1'), 'listening');
  const PORT = await freePort();
  const commands = [
    ['watcher'],
    ['worker', 'fan-out'],
    ['courier'],
    ['dispatcher', '--sink', `http://127.0.0.1:${sink.address().port}`],
    ['serve', path('test/fixtures/expiring.js'), '--url', `http://127.0.0.1:${PORT}`],
  ];
  roles = commands.map((args) => stack.role(args, { ...METERED, ...receiver.env, PORT }));
  await declareMember(stack, 'edge', (await stack.startMember('edge')).kubeconfig);
  await puppet.create('one', { notAfter: new Date(Date.now() + 86_400_000).toISOString() });

  const targets = await Promise.all(roles.map(async (role) => new URL(await metricsUrl(role)).host));
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [path(ALERTS)],
    scrape_configs: [{ job_name: 'clusterbus', static_configs: [{ targets }] }],
  };
  const [file, address] = [join(stack.dir, 'prometheus.yaml'), `127.0.0.1:${await freePort()}`];
  await writeFile(file, JSON.stringify(config));
  const flags = [`--config.file=${file}`, `--storage.tsdb.path=${file}.data`, `--web.listen-address=${address}`];
  prometheus = launch(await tool('prometheus'), flags);
  api = `http://${address}/api/v1`;
  await until(async () => (await conditionOf(stack, 'edge', 'Synced'))?.status === 'True');
});

afterAll(async () => {
  await prometheus?.kill();
  receiver?.close();
  sink?.close().closeAllConnections();
});

/** The span that matches, and its ancestors, the root first. */
function lineage(matches) {
  const spans = [receiver.spans.find(matches)];
  while (spans[0]?.parentSpanId) {
    const { traceId, parentSpanId } = spans[0];
    spans.unshift(receiver.spans.find((each) => each.traceId === traceId && each.spanId === parentSpanId));
  }
  return spans;
}

test("one trace leads from an event through its run to the member's answer", async () => {
  // A run that was already due would deliver the namespace too, under its own trace.
  await until(async () => (await conditionOf(stack, 'edge', 'Ready'))?.status === 'True');
  await until(async () => (await scrape(roles[0]))['clusterbus_stream_messages{stream="CLUSTERBUS_INVENTORY"}'] > 0);
  await until(async () =>
    expect(await scrape(roles[0])).toMatchObject(
      Object.fromEntries(
        ['backlog', 'running_objects', 'waiting_objects'].map((name) => [`clusterbus_${name}{function="fan-out"}`, 0]),
      ),
    ),
  );
  const heard = {};
  const hear = (name, subject) => stack.nats.subscribe(subject, { callback: (_, message) => (heard[name] = message) });
  hear('event', 'clusterbus.events.namespace._.traced.added');
  hear('answer', 'clusterbus.results.default.edge');
  await stack.nats.flush();
  await stack.hub.post('/api/v1/namespaces', namespace('traced'));
  await until(() => heard.event && heard.answer);

  const [, traceId, spanId] = heard.answer.headers.get('traceparent').split('-');
  expect(heard.event.json().traceparent).toContain(traceId);
  const by = (role) => ({ resource: { 'service.name': `clusterbus-${role}` }, traceId });
  await until(() =>
    expect(lineage((span) => span.spanId === spanId)).toMatchObject([
      {
        ...by('watcher'),
        name: 'event Namespace added',
        attributes: { 'cloudevents.event_id': heard.event.json().id },
      },
      { ...by('worker'), name: 'run fan-out', attributes: { 'clusterbus.object': 'default/edge' } },
      { ...by('courier'), name: 'task', attributes: { 'clusterbus.outcome': 'done', 'clusterbus.items': 1 } },
    ]),
  );
  const reads = ({ attributes }) => /answered|inventory/.test(attributes['clusterbus.trigger']);
  await until(() => receiver.spans.some((span) => span.traceId === traceId && reads(span)));
});

test('a trace passes through a served function and its map, shows a failure, and leaves retries to their own', async () => {
  // Wait for the Widget's first run, which would otherwise absorb the run that the map requests.
  await until(() => receiver.spans.some(({ attributes }) => attributes['clusterbus.object'] === 'default/one'));
  await stack.hub.post(configMaps(), { metadata: { name: 'pointer' }, data: { widget: 'one' } });
  const triggered = (trigger) => (span) => span.attributes['clusterbus.trigger'] === trigger;
  await until(() =>
    expect(lineage(triggered('ConfigMap default/pointer changed'))).toMatchObject([
      { name: 'event ConfigMap added' },
      { name: 'run expiring', attributes: { 'clusterbus.object': 'default/pointer' } },
      { name: 'run expiring', attributes: { 'clusterbus.object': 'default/one' } },
    ]),
  );
  await puppet.patch('one', { spec: { fail: 'it broke' } });
  await until(() =>
    expect(lineage((span) => span.status?.message === 'it broke')).toMatchObject([
      { name: 'event Widget.test.clusterbus.io updated' },
      { name: 'run expiring', status: { code: 2 } },
    ]),
  );
  await until(() => expect(lineage(triggered('retry'))).toMatchObject([{ name: 'run expiring' }]));
});

test('every series that an alert or the dashboard names is in a live scrape, and every panel has data', async () => {
  const panels = dashboard.panels
    .flatMap(({ targets = [] }) => targets)
    .map(({ expr }) => expr.replaceAll('$function', '.*').replaceAll('$__rate_interval', '1m'));
  const texts = [...panels, ...alerts.map(({ expr }) => expr), ...dashboard.templating.list.map(({ query }) => query)];
  const selectors = texts
    .flatMap((text) => text.match(/\b(clusterbus|process|nodejs)_\w+(\{[^}]*\})?/g) ?? [])
    // A member that is well has no series, but each problem has its count.
    .map((selector) => selector.replace('clusterbus_member_problem{', 'clusterbus_problem_members{'));
  expect(selectors.length).toBeGreaterThan(panels.length);
  await until(
    async () => {
      const empty = [];
      for (const query of new Set([...selectors, ...panels])) {
        if ((await ask('query', { query })).result.length === 0) empty.push(query);
      }
      expect(empty).toEqual([]);
    },
    { interval: 500 },
  );
});

test("the alerts that are due match the fleet's problems", () =>
  until(
    async () => {
      const due = (await ask('alerts')).alerts.map(({ annotations }) => annotations.summary);
      expect(due.sort()).toEqual([
        'An object of expiring has certificates with under 7 days left.',
        'expiring fails on 1 of its objects.',
      ]);
    },
    { interval: 500 },
  ));

test('a member that stops answering is counted, with the time since', async () => {
  await declareMember(stack, 'lost', 'not a kubeconfig');
  await until(async () => {
    const samples = await scrape(roles[2]);
    expect(samples).toMatchObject({
      clusterbus_courier_shares: 16,
      'clusterbus_members{condition="Ready",status="True"}': 1,
      'clusterbus_members{condition="Ready",status="False"}': 1,
    });
    expect(samples.clusterbus_member_silence_seconds).toBeGreaterThan(0);
  });
});

test('an alert names that member', () =>
  until(
    async () =>
      expect((await ask('alerts')).alerts.map(({ annotations }) => annotations.summary)).toContain(
        'The member default/lost is not ready.',
      ),
    { interval: 500 },
  ));

test('a sink that is down shows as lag, until it has caught up', async () => {
  const lag = async () => (await scrape(roles[3])).clusterbus_sink_lag_seconds;
  sinkCode = 503;
  await puppet.create('unheard');
  await until(async () => (await lag()) > 0.5);
  sinkCode = 202;
  await until(async () => (await lag()) === 0);
});

test("promtool accepts each role's metrics", async () => {
  for (const role of roles) {
    const text = await (await fetch(await metricsUrl(role))).text();
    expect(await promtoolSays(['check', 'metrics'], text)).toMatchObject({ code: 0 });
  }
});

test('promtool accepts the rules, and sees each fire', async () => {
  expect(await promtoolSays(['check', 'rules', path(ALERTS)])).toMatchObject({ code: 0 });
  const cases = 'test/fixtures/alerts.test.yaml';
  expect(await promtoolSays(['test', 'rules', path(cases)])).toMatchObject({ code: 0 });
  for (const { alert } of alerts) expect(read(cases)).toContain(`alertname="${alert}"`);
});

test('each alert links to its runbook, and the manual has each metric', () => {
  const runbooks = [...read('docs/guides/runbooks.md').matchAll(/^## (.*)/gm)].map(([, title]) => title);
  expect(runbooks).toEqual(alerts.map(({ alert }) => alert));
  for (const { alert, annotations } of alerts)
    expect(annotations.runbook_url).toBe(`docs/guides/runbooks.md#${alert.toLowerCase()}`);
  const documented = [...read('docs/reference/metrics.md').matchAll(/^\| `clusterbus_(\w+)`/gm)].map(
    ([, name]) => name,
  );
  expect(documented.sort()).toEqual(Object.keys({ ...COUNTERS, ...GAUGES, ...HISTOGRAMS }).sort());
});
