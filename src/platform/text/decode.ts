import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** The text of a file that a person saved: UTF-8, or what its byte order mark says, as in PowerShell's UTF-16. */
export const decodeText = (bytes: Uint8Array): string => legacyHookDecode(bytes);
