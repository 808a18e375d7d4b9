import { newRecipient, seal } from '../../../../dist/src/delivery/secrets/sealing.js';

const place = { namespace: 'shop', name: 'tls' };
const binding = { uid: 'u', from: place, to: place, version: 'v', offset: 0, size: 5 };
const value = new TextEncoder().encode('value');

test('G10, G11: a part opens only with its key, and for its member, Secret, version and place', async () => {
  const [recipient, other] = [await newRecipient(), await newRecipient()];
  const sealed = await seal(recipient.publicKey, value, binding);
  expect(Buffer.from(await recipient.open(sealed, binding)).toString()).toBe('value');
  await expect(other.open(sealed, binding)).rejects.toThrow();
  const elsewhere = [
    { ...place, name: 'other' },
    { ...place, namespace: 'other' },
  ];
  const changes = [{ uid: 'w' }, { version: 'w' }, { offset: 1 }, { size: 6 }];
  for (const change of [...changes, ...elsewhere.flatMap((each) => [{ from: each }, { to: each }])])
    await expect(recipient.open(sealed, { ...binding, ...change })).rejects.toThrow();
});
