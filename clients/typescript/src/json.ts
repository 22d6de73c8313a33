// JSON that keeps every digit of an integer. Node 20 has neither JSON.rawJSON nor a reviver that sees the source, so
// such values cross the built-in functions as strings under a marker that no model can know.

import { randomUUID } from "node:crypto";
import { ArgrepairError } from "./error.js";

const MARKER = randomUUID();
const MARKED = new RegExp(`"${MARKER}(\\d+)"`, "g");

/** Strict JSON text that is sent as the value it spells, with its repeated keys and long numbers. */
export class RawJson {
  constructor(readonly text: string) {}
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Writes a value as one line of JSON. */
export function stringify(value: unknown): string {
  const verbatim: string[] = [];
  const mark = (text: string) => MARKER + (verbatim.push(text) - 1);
  const text = JSON.stringify(value, (_key, item: unknown) => {
    if (typeof item === "bigint") return mark(String(item));
    if (item instanceof RawJson) return mark(forTheWire(item.text));
    if (typeof item === "number" && !Number.isFinite(item)) {
      throw new ArgrepairError("bad-request", `${item} cannot be sent as JSON.`);
    }
    return item;
  });
  return verbatim.length === 0 ? text : text.replace(MARKED, (_match, index) => verbatim[Number(index)] ?? "");
}

export function parse(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (!/\d{16}/.test(text)) return value;
  return JSON.parse(markUnsafeIntegers(text), (_key, item: unknown) =>
    typeof item === "string" && item.startsWith(MARKER) ? BigInt(item.slice(MARKER.length)) : item,
  );
}

/** Parses strict JSON, and gives undefined for any other text. */
export function strictValue(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Puts strict JSON on one line, and escapes lone surrogates, which UTF-8 would turn into U+FFFD. */
function forTheWire(text: string): string {
  return text.replace(/[\r\n]/g, " ").replace(/\p{Surrogate}/gu, (unit) => `\\u${unit.charCodeAt(0).toString(16)}`);
}

function markUnsafeIntegers(text: string): string {
  let inString = false;
  // A pattern for a whole string would overflow the stack on a long one.
  return text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    const digits = inString ? undefined : /^(-?\d+)(\.0+)?$/.exec(token)?.[1];
    return digits === undefined || Number.isSafeInteger(Number(digits)) ? token : `"${MARKER}${digits}"`;
  });
}
