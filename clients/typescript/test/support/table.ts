import { readFileSync } from "node:fs";
import { z } from "zod";

export interface Row {
  calls?: [name: string, input: string][];
  text?: string;
  reason: "tool_calls" | "stop" | "length" | "content_filter";
  /** The arguments of each call that should run. */
  runs: object[];
}

/** That of the table's one tool, `write`. */
export const schema = z.object({ path: z.string(), content: z.string().optional(), dry_run: z.boolean().optional() });

// npm runs the tests in the package's folder.
const TABLE = "../../tests/client/adapters/every_way_in.json";
export const ROWS: [string, Row][] = Object.entries(JSON.parse(readFileSync(TABLE, "utf8")));
