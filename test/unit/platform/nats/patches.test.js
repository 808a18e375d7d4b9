import { jest } from '@jest/globals';
import { headers } from 'nats';
import { JetStreamClientImpl } from 'nats/lib/jetstream/jsclient.js';
import { RequestOne } from 'nats/lib/nats-base-client/request.js';
import { NodeTransport } from 'nats/lib/src/node_transport.js';

/** The methods of the classes that are patched, by `Class.method`. */
const methods = () =>
  Object.fromEntries(
    [NodeTransport, RequestOne].flatMap(({ name, prototype }) =>
      Object.entries(Object.getOwnPropertyDescriptors(prototype)).map(([key, { value }]) => [`${name}.${key}`, value]),
    ),
  );

// The library is read before the patches are loaded, since a patch would add a method that the library had dropped.
const original = methods();
const { store, toJsMsg } = await import('../../../../dist/src/platform/nats/patches.js');
const patched = methods();

const PATCHED = [
  'NodeTransport.close',
  'NodeTransport.dial',
  'NodeTransport.disconnect',
  'NodeTransport.send',
  'NodeTransport.startTLS',
  'RequestOne.cancel',
];

test('exactly the listed methods are patched', () => {
  const replaced = Object.keys(patched).filter((name) => patched[name] !== original[name]);
  expect(replaced.sort()).toEqual(PATCHED);
});

test.each(PATCHED)('nats.js has its own %s', (name) => {
  expect(original[name]).toBeInstanceOf(Function);
});

test.each(['dial(', 'startTLS(', 'socket =', 'options =', 'tlsName =', 'connected ='])(
  'a transport that connects uses this.%s',
  (use) => {
    expect(String(original['NodeTransport.connect'])).toContain(`this.${use}`);
  },
);

test('toJsMsg reads the count of waiting messages from a reply subject', () => {
  expect(toJsMsg({ reply: '$JS.ACK.stream.consumer.1.7.3.1700000000000000000.42' }).info.pending).toBe(42);
});

describe('store', () => {
  const answering = (answer) => {
    const request = jest.fn(async () => ({ data: Buffer.from(JSON.stringify(answer)) }));
    return { request, js: new JetStreamClientImpl({ request }, { timeout: 700 }) };
  };

  test("makes the request that the library's publish makes", async () => {
    const { request, js } = answering({ stream: 'S', seq: 7 });
    const [data, given] = [Buffer.from('text'), headers()];
    await js.publish('a', data, { headers: given });
    expect(await store(js, 'a', data, given)).toBe(7);
    expect(request.mock.calls[1]).toEqual(request.mock.calls[0]);
  });

  test("throws the stream's refusal", async () => {
    const error = { code: 400, err_code: 10071, description: 'wrong last sequence: 3' };
    const { js } = answering({ error });
    await expect(store(js, 'a', Buffer.alloc(0), headers())).rejects.toMatchObject({ api_error: error });
  });
});
