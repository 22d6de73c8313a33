import type { ClientOptions } from "../options.js";
import type { Posture } from "../protocol.js";

export interface MiddlewareOptions extends ClientOptions {
  /** How much to repair, in place of the settings' choice. With "off", no server is started. */
  posture?: Posture;
  /** Judge, count and report each reply, but change nothing. */
  observe?: boolean;
}

export function isOff({ posture, env }: MiddlewareOptions): boolean {
  const variable = env?.ARGREPAIR_DISABLE ?? process.env.ARGREPAIR_DISABLE ?? "";
  return posture === "off" || /^(1|true|yes)$/i.test(variable.trim());
}
