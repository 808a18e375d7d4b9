// Seals a Secret to an agent's key, with HPKE (RFC 9180).
import type { CipherSuite, CryptoKey } from 'hpke';
import type { SecretRequest } from './source.js';

/** What a sealed part is bound to. It opens only for the very same. */
export interface Binding extends SecretRequest {
  /** The MemberCluster's UID. */
  uid: string;
  version: string;
  /** Where the part begins in the Secret's content, and the size of that, in bytes. */
  offset: number;
  size: number;
}

/** Both are base64. */
export interface Sealed {
  encapsulatedKey: string;
  ciphertext: string;
}

/** An agent's key pair. The private key cannot be exported, and ends with the process. */
export interface Recipient {
  /** In base64. */
  publicKey: string;
  /** Rejects unless the part was sealed to this key, with this binding. */
  open(sealed: Sealed, binding: Binding): Promise<Uint8Array>;
}

let suite: Promise<CipherSuite<CryptoKey>> | undefined;

/** Loaded on first use, since most fleets send no Secrets. */
const loadSuite = (): Promise<CipherSuite<CryptoKey>> =>
  (suite ??= import('hpke').then(
    (hpke) => new hpke.CipherSuite(hpke.KEM_DHKEM_P256_HKDF_SHA256, hpke.KDF_HKDF_SHA256, hpke.AEAD_AES_256_GCM),
  ));

const toBase64 = (bytes: Uint8Array): string => Buffer.from(bytes).toString('base64');
const fromBase64 = (text: string): Uint8Array => new Uint8Array(Buffer.from(text, 'base64'));
const utf8 = new TextEncoder();

const optionsFor = ({ uid, from, to, version, offset, size }: Binding): { info: Uint8Array; aad: Uint8Array } => ({
  info: utf8.encode('clusterbus.io/secret/v1'),
  aad: utf8.encode(JSON.stringify([uid, from.namespace, from.name, to.namespace, to.name, version, offset, size])),
});

export async function seal(publicKey: string, part: Uint8Array, binding: Binding): Promise<Sealed> {
  const hpke = await loadSuite();
  const key = await hpke.DeserializePublicKey(fromBase64(publicKey));
  const { encapsulatedSecret, ciphertext } = await hpke.Seal(key, part, optionsFor(binding));
  return { encapsulatedKey: toBase64(encapsulatedSecret), ciphertext: toBase64(ciphertext) };
}

export async function newRecipient(): Promise<Recipient> {
  const hpke = await loadSuite();
  const pair = await hpke.GenerateKeyPair();
  return {
    publicKey: toBase64(await hpke.SerializePublicKey(pair.publicKey)),
    open: ({ encapsulatedKey, ciphertext }, binding) =>
      hpke.Open(pair, fromBase64(encapsulatedKey), fromBase64(ciphertext), optionsFor(binding)),
  };
}
