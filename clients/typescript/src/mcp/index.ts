import { callerOf } from "../location.js";
import { isOff } from "../options.js";
import { Calls, type ServerOptions } from "./calls.js";
import { type AnyServer, Sdk } from "./sdk.js";
import { withTaskNote } from "./tasks.js";

export type { ServerOptions };

const POSTURES = ["off", "minimal", "standard", "lenient"];
const repairing = new WeakSet<object>();

/**
 * Repairs or refuses each tool call to an `McpServer` or a `Server`, before its middleware and the SDK's validation.
 *
 * Call it before the tools are registered, so that each one's refusals show at its own line. Returns the server.
 */
export function repairToolCalls<Server extends AnyServer>(server: Server, options: ServerOptions = {}): Server {
  if (options.posture !== undefined && !POSTURES.includes(options.posture)) {
    throw new TypeError(`posture must be one of ${POSTURES.join(", ")}.`);
  }
  if (isOff(options)) return server;
  const sdk = new Sdk(server, callerOf(repairToolCalls));
  if (repairing.has(sdk.protocol)) throw new TypeError("repairToolCalls has already been called on this server.");
  repairing.add(sdk.protocol);

  const calls = new Calls(sdk, structuredClone(options));
  sdk.intercept((method, next) => {
    if (method === "tools/call") return (request, context) => calls.handle(request, context, next);
    if (method !== "tasks/result" && method !== "tasks/get") return next;
    return async (request, context) => withTaskNote(await next(request, context), sdk.name, request, context);
  });
  return server;
}
