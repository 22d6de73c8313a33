// All that depends on the SDK's insides. Version 1 has no hook before validation, and in version 2 the public one
// runs inside other middleware, which would then approve one call while another ran.

import { callerOf, type Location } from "../location.js";
import { LIST, type ListedTool, listAll } from "./listing.js";
import type { Context, Handler, Request } from "./messages.js";

const SDK_FRAME = /[\\/]@modelcontextprotocol[\\/]/;

type LowLevel = { setRequestHandler: unknown };
/** An `McpServer` or a `Server`, of `@modelcontextprotocol/sdk` 1 or `@modelcontextprotocol/server` 2. */
export type AnyServer = LowLevel | { server: LowLevel };

interface Protocol {
  _serverInfo?: { name?: string };
  _requestHandlers?: Map<string, Handler>;
  /** Version 2: the handler inside its middleware. */
  _resolveRequestHandler?(method: string): Handler | undefined;
  fallbackRequestHandler?: Handler;
}

interface HighLevel {
  server?: Protocol;
  _registeredTools?: Record<string, { enabled?: boolean; description?: string; inputSchema?: unknown }>;
  _createRegisteredTool?(...args: unknown[]): object;
  resolveScopeChallenge?(context: { request: Request; authInfo: unknown }): unknown;
}

export interface Definition extends ListedTool {
  "x-repair": { location: Location | undefined };
}

export class Sdk {
  readonly protocol: Protocol;
  readonly name: string;
  readonly #high: HighLevel;
  readonly #handlers: Map<string, Handler>;
  readonly #locations = new WeakMap<object, Location | undefined>();
  readonly #location: Location | undefined;
  /** An `McpServer`'s own handler for `tools/list`, if it was seen to set it. */
  #stockList: Handler | undefined;
  #last: { state: unknown[]; tools: Definition[] } | undefined;

  /** `location` stands for the tools whose own is not known. */
  constructor(server: AnyServer, location: Location | undefined) {
    this.#high = (server ?? {}) as HighLevel;
    this.protocol = this.#high.server ?? (this.#high as Protocol);
    if (!(this.protocol._requestHandlers instanceof Map)) {
      throw new TypeError("repairToolCalls takes an McpServer or a Server, of version 1 or 2 of the MCP SDK.");
    }
    this.#handlers = this.protocol._requestHandlers;
    this.name = this.protocol._serverInfo?.name || "server";
    this.#location = location;
  }

  /** `wrap` is asked at each request, so it also covers handlers that are set later. */
  intercept(wrap: (method: string, next: Handler) => Handler): void {
    const around = (find: (method: string) => Handler | undefined) => (method: string) => {
      const handler = find(method);
      return handler && wrap(method, handler);
    };
    const { protocol } = this;
    if (protocol._resolveRequestHandler) {
      protocol._resolveRequestHandler = around(protocol._resolveRequestHandler.bind(protocol));
    } else {
      const get = this.#handlers.get.bind(this.#handlers);
      this.#handlers.get = around((method) => get(method) ?? protocol.fallbackRequestHandler);
    }

    const create = this.#high._createRegisteredTool?.bind(this.#high);
    if (!create) return;
    const located = (...args: unknown[]) => {
      const hadList = this.#handlers.has(LIST);
      const tool = create(...args);
      if (!hadList) this.#stockList = this.#handlers.get(LIST);
      this.#locations.set(tool, callerOf(located, SDK_FRAME));
      return tool;
    };
    this.#high._createRegisteredTool = located;
  }

  /** What the caller of `call` would be told. Without `asCaller`, no middleware runs. */
  async list(call: Request, context: Context, asCaller: boolean): Promise<Definition[]> {
    const handler = (asCaller && this.protocol._resolveRequestHandler?.(LIST)) || this.#handlers.get(LIST);
    if (!handler) return [];
    const listNow = async () => (await listAll(handler, call, context)).map((tool) => this.#define(tool));
    if (handler !== this.#stockList) return listNow();
    // Turning every schema into JSON is slow, and the SDK's own list depends on nothing but these.
    const state = Object.entries(this.#high._registeredTools ?? {}).flatMap(([name, tool]) => {
      return [name, tool, tool.enabled, tool.description, tool.inputSchema];
    });
    const last = this.#last;
    if (last?.state.length === state.length && last.state.every((item, at) => item === state[at])) return last.tools;
    const tools = await listNow();
    this.#last = { state, tools };
    return tools;
  }

  /** Whether an `McpServer` has this tool, though it may be disabled or hidden. */
  has(name: string): boolean {
    return Object.hasOwn(this.#high._registeredTools ?? {}, name);
  }

  /** Version 2 checks a tool's OAuth scopes in its HTTP layer, which saw only the call as it was sent. */
  async lacksScopes(request: Request, { http }: Context): Promise<boolean> {
    return Boolean(http && (await this.#high.resolveScopeChallenge?.({ request, authInfo: http.authInfo })));
  }

  #define({ name, description, inputSchema }: ListedTool): Definition {
    const registered = this.#high._registeredTools?.[name];
    const location = (registered && this.#locations.get(registered)) ?? this.#location;
    // Version 1 lists a union or a refined object as taking nothing, which would make each of its keys unknown.
    const isUnstated = registered?.inputSchema && JSON.stringify(inputSchema) === '{"type":"object","properties":{}}';
    return { name, description, inputSchema: isUnstated ? { type: "object" } : inputSchema, "x-repair": { location } };
  }
}
