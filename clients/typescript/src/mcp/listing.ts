// Asking a server's own handler for its tools, on behalf of a call.

import { isObject } from "../json.js";
import type { Context, Handler, Request } from "./messages.js";

export const LIST = "tools/list";
const MAX_PAGES = 1000;

export interface ListedTool {
  name: string;
  description: unknown;
  inputSchema: unknown;
}

/** Lists the tools of every page. */
export async function listAll(handler: Handler, call: Request, context: Context): Promise<ListedTool[]> {
  const listing = context.mcpReq ? { ...context, mcpReq: { ...context.mcpReq, method: LIST } } : context;
  const { progressToken: _, ..._meta } = isObject(call.params?._meta) ? call.params._meta : {};
  const pages: ListedTool[][] = [];
  const cursors = new Set<string>();
  let params: Request["params"] = { _meta };
  while (pages.length < MAX_PAGES) {
    const { tools, nextCursor } = await handler({ ...call, method: LIST, params }, listing);
    pages.push(tools as ListedTool[]);
    // An empty cursor is a valid one, but one seen before leads only to the same page.
    if (typeof nextCursor !== "string" || cursors.has(nextCursor)) return pages.flat();
    cursors.add(nextCursor);
    params = { _meta, cursor: nextCursor };
  }
  throw new RangeError(`The tools are listed on more than ${MAX_PAGES} pages.`);
}
