import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** The text of a file that a person saved: UTF-8, or what its byte order mark says, as in PowerShell's UTF-16. */
export const decodeText = (bytes: Uint8Array): string => legacyHookDecode(bytes);

/** False if `decodeText` puts U+FFFD in place of some of these bytes. */
export function isValidText(bytes: Uint8Array): boolean {
  try {
    new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}
