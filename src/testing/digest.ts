/**
 * A 64-bit digest of JSON values that ignores key order. It is synchronous and needs no platform API.
 * It detects accidents, not forgeries.
 */
export function digest(...values: unknown[]): string {
  high = 0x6a09e667;
  low = 0x3c6ef372;
  absorb(values);
  mix(high >>> 7);
  mix(low >>> 11);
  return (high >>> 0).toString(36).padStart(7, "0") + (low >>> 0).toString(36).padStart(7, "0");
}

/** A number in [0, 1) that depends on the values alone. */
export function fractionOf(...values: unknown[]): number {
  return Number.parseInt(digest(...values).slice(7), 36) / 2 ** 32;
}

let high = 0;
let low = 0;

function mix(word: number): void {
  high = Math.imul(high ^ word, 0x9e3779b1);
  high ^= high >>> 15;
  low = Math.imul(low + word, 0x85ebca77) ^ high;
  low ^= low >>> 13;
}

function absorb(value: unknown): void {
  if (typeof value === "string") {
    mix(value.length);
    let index = value.length % 2;
    if (index === 1) mix(value.charCodeAt(0));
    for (; index < value.length; index += 2) {
      mix(value.charCodeAt(index) | (value.charCodeAt(index + 1) << 16));
    }
  } else if (Array.isArray(value)) {
    mix(-1);
    for (const item of value) absorb(item);
    mix(-2);
  } else if (typeof value === "object" && value !== null) {
    mix(-3);
    for (const key of Object.keys(value).sort()) {
      const field: unknown = Reflect.get(value, key);
      if (field !== undefined) absorb([key, field]);
    }
    mix(-4);
  } else {
    mix(-5);
    absorb(String(value ?? null));
  }
}
