import type { ClientOptions } from "../options.js";
import type { Posture } from "../protocol.js";

export interface ServerOptions extends ClientOptions {
  /** The model, for its settings and for the counters. MCP does not carry it. */
  model?: string;
  /** How much to repair, in place of the settings' choice. With "off", the server is left as it is. */
  posture?: Posture;
  /** Judge, count and report each call, but change nothing. */
  observe?: boolean;
  /** How many milliseconds a call may wait for argrepair, before it goes on as sent. The default is 10,000. */
  timeout?: number;
}
