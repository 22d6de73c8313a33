import { Connection } from "../connection.js";
import type { ClientOptions } from "../options.js";

const connections = new Map<string, Connection>();

/** A web handler may create the middleware for each request, which must not cost a process each time. */
export function connectionFor(options: ClientOptions): Connection {
  const key = JSON.stringify([options.command, options.root, options.env, options.shared, options.timeout]);
  const connection = connections.get(key) ?? new Connection(structuredClone(options));
  connections.set(key, connection);
  return connection;
}
