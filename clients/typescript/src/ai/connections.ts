import { Connection } from "../connection.js";
import { type ClientOptions, processKey } from "../options.js";

const connections = new Map<string, Connection>();

/** A web handler may create the middleware for each request, which must not cost a process each time. */
export function connectionFor(options: ClientOptions): Connection {
  const key = processKey(options);
  const connection = connections.get(key) ?? new Connection(structuredClone(options));
  connections.set(key, connection);
  return connection;
}
