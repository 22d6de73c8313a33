export { Client } from "./client.js";
export { ArgrepairError } from "./error.js";
export type { ClientOptions } from "./options.js";
export type { Accepted, Call, Json, Problem, RefusalEvent, Refused, Repair, Result } from "./protocol.js";
