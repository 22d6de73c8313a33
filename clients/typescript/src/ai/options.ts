import type { ClientOptions } from "../options.js";
import type { Posture } from "../protocol.js";

export interface MiddlewareOptions extends ClientOptions {
  /** How much to repair, in place of the settings' choice. With "off", no server is started. */
  posture?: Posture;
  /** Judge, count and report each reply, but change nothing. */
  observe?: boolean;
}
