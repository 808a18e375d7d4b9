// What an unquoted value means to Kubernetes. That is YAML 1.1's booleans and numbers, without its dates and base 60.
import { isLarge } from '../text/exact-json.js';

const NULL = /^(~|null|Null|NULL|)$/;
const TRUE = /^([yY]|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^([nN]|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+)$/i;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

export const isNull = (text: string): boolean => NULL.test(text);

export function booleanOf(text: string): boolean | undefined {
  if (TRUE.test(text)) return true;
  return FALSE.test(text) ? false : undefined;
}

const integerOf = (value: bigint): number | bigint => (isLarge(String(value)) ? value : Number(value));

function numberOf(text: string): number | bigint | undefined {
  if (NOT_FINITE.test(text)) return NaN;
  if (!/^([-+\d]|\.\d)/.test(text)) return undefined;
  const digits = text.replaceAll('_', '');
  const [, sign, magnitude] = INTEGER.exec(digits) ?? [];
  if (magnitude) {
    const value = BigInt(magnitude.replace(/^0(?=\d)/, '0o'));
    if (value < 2n ** 64n) return integerOf(sign === '-' ? -value : value);
  }
  if (/^[-+]?[1-9]\d{0,18}$/.test(digits)) return integerOf(BigInt(digits));
  const value = DECIMAL.test(digits) ? Number(digits) : NaN;
  return Number.isFinite(value) ? value + 0 : undefined;
}

/** The value of an unquoted scalar. `.inf` and `.nan`, which JSON lacks, give NaN. */
export const plainValueOf = (text: string): string | number | bigint | boolean | null =>
  isNull(text) ? null : (booleanOf(text) ?? numberOf(text) ?? text);
