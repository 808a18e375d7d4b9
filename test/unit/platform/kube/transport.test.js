import { once } from 'node:events';
import https from 'node:https';
import { jest } from '@jest/globals';
import { DAY, timestamp } from '../../../../dist/functions/control-plane/time.js';
import { certify, newAuthority } from '../../../../dist/functions/control-plane/x509.js';
import { MEMBER_LIMITS } from '../../../../dist/src/platform/kube/limits.js';
import { Transport } from '../../../../dist/src/platform/kube/transport.js';

const ca = await newAuthority('test');
const pairFor = (name, hosts) => certify({ name, hosts, expires: timestamp(Date.now() + DAY) }, ca);

/** Answers with the name in the client's certificate. */
const server = https.createServer(
  { ...(await pairFor('server', ['127.0.0.1'])), ca: ca.cert, requestCert: true, rejectUnauthorized: false },
  ({ socket }, response) => response.end(socket.getPeerCertificate().subject?.CN ?? 'nobody'),
);
const transports = [];
beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
afterEach(() => transports.splice(0).forEach((each) => each.close()));
afterAll(() => void server.close());

function connect({ plugin, limits } = {}) {
  const endpoint = { server: `https://127.0.0.1:${server.address().port}`, ca: ca.cert, plugin };
  transports.push(new Transport(endpoint, 30_000, limits));
  return transports.at(-1);
}

test("a plugin's new certificate is used although a connection with the old one is open", async () => {
  const pairs = [await pairFor('old'), await pairFor('new')];
  const transport = connect({ plugin: async () => pairs.shift() });
  expect(await transport.request('GET', '/')).toBe('old');
  expect(await transport.request('GET', '/')).toBe('new');
});

describe('afterWrite', () => {
  test("holds back the answer to a write to the hub, and is given the write's time", async () => {
    const order = [];
    const afterWrite = jest.fn(() => new Promise(setImmediate).then(() => order.push('released')));
    await connect().request('PATCH', '/', { afterWrite });
    order.push('answered');
    expect(order).toEqual(['released', 'answered']);
    expect(afterWrite.mock.calls).toEqual([[expect.any(Number)]]);
  });

  test.each([
    ['a read of the hub', 'GET', undefined],
    ['a write to a member', 'PATCH', MEMBER_LIMITS],
  ])('is not called for %s', async (_, method, limits) => {
    const afterWrite = jest.fn();
    expect(await connect({ limits }).request(method, '/', { afterWrite })).toBe('nobody');
    expect(afterWrite).not.toHaveBeenCalled();
  });
});
