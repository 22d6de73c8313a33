// The Responses API gives a status to the reply and to each call. The SDK drops them, so they are read from raw JSON.

import type { LanguageModelV3 } from "@ai-sdk/provider";
import { isObject } from "../json.js";

export function hidesStatuses({ provider }: LanguageModelV3): boolean {
  return provider.endsWith(".responses");
}

export class Statuses {
  ofReply: string | undefined;
  readonly ofCalls = new Map<unknown, string>();

  /** Takes a response's body or a stream's event, and ignores those of other APIs. */
  read(raw: unknown): void {
    if (!isObject(raw)) return;
    if (raw.type === "response.output_item.done") this.#readItem(raw.item);
    const response = isObject(raw.response) ? raw.response : raw;
    if (response.object !== "response") return;
    this.ofReply = typeof response.status === "string" ? response.status : undefined;
    if (Array.isArray(response.output)) for (const item of response.output) this.#readItem(item);
  }

  #readItem(item: unknown): void {
    if (isObject(item) && item.type === "function_call" && typeof item.status === "string") {
      this.ofCalls.set(item.call_id, item.status);
    }
  }
}
