// Integers that a JavaScript tool cannot be given exactly.

/** Yields each unsafe integer with its path, whether it is a `bigint` or a `number` that may already have been rounded. */
export function* unsafeIntegers(value: unknown, path = ""): Generator<[string, number | bigint]> {
  if (typeof value === "bigint" || (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER)) {
    yield [path, value];
  } else if (typeof value === "object" && value !== null) {
    for (const [key, item] of Object.entries(value)) yield* unsafeIntegers(item, `${path}/${key}`);
  }
}

export function wouldRound(tool: string, path: string): string {
  return (
    `The call to ${tool} was not run.\n- The integer at ${path.slice(0, 200)} is beyond ±${Number.MAX_SAFE_INTEGER}, ` +
    "so it cannot reach the tool exactly. Send it as a string if the tool takes one there. Do not round it."
  );
}
