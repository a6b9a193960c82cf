import fc from "fast-check";

const numRuns = Number(process.env.LAW_RUNS ?? 300);
const seed = Number(process.env.LAW_SEED ?? 1);

/** Checks a law on a fixed seed. `LAW_RUNS` and `LAW_SEED` search further. */
export function forAll<Value>(values: fc.Arbitrary<Value>, law: (value: Value) => void): void {
  fc.assert(fc.property(values, law), { numRuns, seed });
}

export function forAllAsync<Value>(
  values: fc.Arbitrary<Value>,
  law: (value: Value) => Promise<void>,
): Promise<void> {
  return fc.assert(fc.asyncProperty(values, law), { numRuns: Math.ceil(numRuns / 5), seed });
}
