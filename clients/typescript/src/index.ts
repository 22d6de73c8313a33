export { Client } from "./client.js";
export { ArgrepairError } from "./error.js";
export type { ClientOptions } from "./options.js";
export type {
  Accepted,
  Call,
  CallResult,
  Handling,
  Json,
  Problem,
  RefusalEvent,
  Refused,
  Repair,
  Reply,
  ReplyRequest,
  ReplyResult,
  Result,
} from "./protocol.js";
