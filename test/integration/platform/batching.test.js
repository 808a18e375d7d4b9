import { allowBatching } from '../../../dist/src/platform/nats/batching.js';
import { Bus } from '../../../dist/src/platform/nats/bus.js';
import { readSettings } from '../../../dist/src/platform/process/settings.js';
import { useStack } from '../../support/stack.js';
import { until } from '../../support/until.js';

const stack = useStack();
afterEach(() => allowBatching(0, 0));

test('messages that wait for their batch are sent in order before the connection closes', async () => {
  const heard = [];
  stack.nats.subscribe('batched', { callback: (_, message) => heard.push(message.string()) });
  await stack.nats.flush();
  const bus = await Bus.connect(readSettings(stack.env), 'test');

  allowBatching(50, Infinity);
  for (const text of ['first', 'second']) bus.nats.publish('batched', text);
  await bus.close();

  await until(() => expect(heard).toEqual(['first', 'second']));
});
