import type { Tool } from "ai";
import { z } from "zod";

export const editSchema = z.object({ path: z.string(), dryRun: z.boolean().optional(), id: z.number().optional() });

/** A tool that records what it is run with. */
export function spy(inputSchema: Tool["inputSchema"] = editSchema, more: Partial<Tool> = {}, result: unknown = "ok") {
  const ran: unknown[] = [];
  const execute = async (input: unknown) => {
    ran.push(input);
    return result;
  };
  return { ran, edit: { inputSchema, execute, ...more } as Tool };
}
