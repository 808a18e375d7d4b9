import { toMillis } from '../../platform/async/time.js';
import { messageOf, UsageError } from '../../platform/errors.js';

/** The limits of a TokenRequest. */
const [SHORTEST, LONGEST] = [600, 2 ** 32];

/** Reads `--expires`, and returns seconds, or `undefined` for a token that never expires. */
export function parseLifetime(text = '30d'): number | undefined {
  if (text === 'never') return undefined;
  let seconds: number;
  try {
    seconds = Math.round(toMillis(text) / 1000);
  } catch (error) {
    throw new UsageError(`--expires: ${messageOf(error)}, or never`);
  }
  if (seconds < SHORTEST) throw new UsageError('--expires: Kubernetes issues no token for under 10m: give more');
  if (seconds > LONGEST) throw new UsageError('--expires is too far away: give less, or never');
  return seconds;
}
