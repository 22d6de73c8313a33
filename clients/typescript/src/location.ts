import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";

interface Position {
  line: number;
  character: number;
}

export interface Location {
  uri: string;
  range: { start: Position; end: Position };
}

/**
 * The line that called `callee`, if it is in a file, leaving out the frames that match `library`.
 * Read from the stack's text, which follows source maps.
 */
export function callerOf(callee: (...args: never[]) => unknown, library?: RegExp): Location | undefined {
  const trace: { stack?: unknown } = {};
  Error.captureStackTrace(trace, callee);
  const frames = String(trace.stack).split("\n").slice(1);
  const frame = frames.find((text) => !library?.test(text)) ?? "";
  const [, file, number] = /^\s*at (?:.*? \((?=.*\)$))?(.+):(\d+):\d+\)?$/.exec(frame) ?? [];
  if (!file || !(file.startsWith("file:") || isAbsolute(file))) return undefined;
  const line = Number(number) - 1;
  return {
    uri: isAbsolute(file) ? pathToFileURL(file).href : file.replace(/[?#].*/, ""),
    range: { start: { line, character: 0 }, end: { line: line + 1, character: 0 } },
  };
}
