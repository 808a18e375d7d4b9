// Publishes numbers to a new stream of three replicas, and prints each that is acknowledged. On SIGTERM it prints the
// stream's messages as the last line: node publisher.js HOST:PORT PASSWORD
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'nats';

const [servers, pass] = process.argv.slice(2);
let going = true;
process.on('SIGTERM', () => (going = false));

const client = await connect({ servers, user: 'client', pass, maxReconnectAttempts: -1 });
const { streams } = await client.jetstreamManager({ timeout: 30_000 });
await streams.add({ name: 'orders', subjects: ['orders'], num_replicas: 3 });

// A number is sent until it is acknowledged, and the server drops repeats by their id.
for (let number = 0, pending = true; going || pending; await sleep(200)) {
  const acknowledged = client.jetstream().publish('orders', String(number), { msgID: String(number) });
  pending = await acknowledged.then(
    () => false,
    () => true,
  );
  if (!pending) console.log(number++);
}

const stored = [];
const { state } = await streams.info('orders');
for (let seq = 1; seq <= state.last_seq; seq++) stored.push((await streams.getMessage('orders', { seq })).string());
console.log(stored.join());
await client.close();
