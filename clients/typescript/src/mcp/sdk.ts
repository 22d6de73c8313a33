// All that depends on the SDK's insides. Version 1 has no hook before validation, and in version 2 the public one
// runs inside other middleware, which would then approve one call while another ran.

import { callerOf, type Location } from "../location.js";
import { LIST, type ListedTool, listAll } from "./listing.js";
import type { Context, Handler, Request } from "./messages.js";

const SDK_FRAME = /[\\/]@modelcontextprotocol[\\/]/;
const SUPPORTED = "@modelcontextprotocol/sdk 1.32 and @modelcontextprotocol/server 2.6";

type LowLevel = { setRequestHandler: unknown };
/** An `McpServer` or a `Server`, of `@modelcontextprotocol/sdk` 1 or `@modelcontextprotocol/server` 2. */
export type AnyServer = LowLevel | { server: LowLevel };

interface Protocol {
  setRequestHandler?: unknown;
  /** Version 2: adds middleware. */
  use?: unknown;
  _serverInfo?: { name?: string };
  _requestHandlers?: Map<string, Handler>;
  /** Version 2: the handler inside its middleware. */
  _resolveRequestHandler?(method: string): Handler | undefined;
  fallbackRequestHandler?: Handler;
}

/** The public fields of what `registerTool` returns. */
interface RegisteredTool {
  enabled?: boolean;
  description?: string;
  inputSchema?: unknown;
  scopeChallenge?(context: { request: Request; authInfo: unknown }): unknown;
}

/** An object with public methods that register a tool. */
type Registrar = { [method in "registerTool" | "tool" | "registerToolTask"]?: (...args: unknown[]) => object };

interface HighLevel extends Registrar {
  server?: Protocol;
  /** Version 1. */
  experimental?: { tasks?: Registrar };
  _registeredTools?: Record<string, RegisteredTool>;
}

/** Gives a private part of the SDK, or throws if this version lacks it. */
function required<Holder, Name extends keyof Holder & string>(holder: Holder, name: Name): NonNullable<Holder[Name]> {
  const part = holder[name];
  if (part) return part;
  throw new TypeError(`This version of the MCP SDK has no ${name}. repairToolCalls supports ${SUPPORTED}.`);
}

export interface Definition extends ListedTool {
  "x-repair": { location: Location | undefined };
}

/** Reaches into one server, to intercept its requests and list its tools. */
export class Sdk {
  readonly protocol: Protocol;
  readonly name: string;
  readonly #high: HighLevel;
  readonly #handlers: Map<string, Handler>;
  /** An `McpServer`'s tools by name. A `Server` has none. */
  readonly #registered: Record<string, RegisteredTool>;
  readonly #locations = new WeakMap<object, Location | undefined>();
  readonly #location: Location | undefined;
  /** An `McpServer`'s own handler for `tools/list`, if it was seen to set it. */
  #stockList: Handler | undefined;
  #last: { state: unknown[]; tools: Definition[] } | undefined;

  /** `location` stands for the tools whose own is not known. */
  constructor(server: AnyServer, location: Location | undefined) {
    this.#high = (server ?? {}) as HighLevel;
    this.protocol = this.#high.server ?? (this.#high as Protocol);
    if (typeof this.protocol.setRequestHandler !== "function") {
      throw new TypeError("repairToolCalls takes an McpServer or a Server, of version 1 or 2 of the MCP SDK.");
    }
    this.#handlers = required(this.protocol, "_requestHandlers");
    this.#registered = this.#high.server ? required(this.#high, "_registeredTools") : {};
    this.name = required(this.protocol, "_serverInfo").name || "server";
    this.#location = location;
  }

  /** Puts `wrap` around every handler. It is asked at each request, so it covers handlers that are set later. */
  intercept(wrap: (method: string, next: Handler) => Handler): void {
    const around = (find: (method: string) => Handler | undefined) => (method: string) => {
      const handler = find(method);
      return handler && wrap(method, handler);
    };
    const { protocol } = this;
    if (protocol.use) {
      protocol._resolveRequestHandler = around(required(protocol, "_resolveRequestHandler").bind(protocol));
    } else {
      const get = this.#handlers.get.bind(this.#handlers);
      this.#handlers.get = around((method) => get(method) ?? protocol.fallbackRequestHandler);
    }

    this.#watchRegistrations(this.#high, "registerTool");
    this.#watchRegistrations(this.#high, "tool");
    this.#watchRegistrations(this.#high.experimental?.tasks ?? {}, "registerToolTask");
  }

  /** Wraps a method that registers tools, if this version has it, to note the line that calls it. */
  #watchRegistrations(registrar: Registrar, method: keyof Registrar): void {
    const register = registrar[method]?.bind(registrar);
    if (!register) return;
    const located = (...args: unknown[]) => {
      const hadList = this.#handlers.has(LIST);
      const tool = register(...args);
      if (!hadList) this.#stockList = this.#handlers.get(LIST);
      this.#locations.set(tool, callerOf(located, SDK_FRAME));
      return tool;
    };
    registrar[method] = located;
  }

  /** Lists the tools that the caller of `call` would be shown. Without `asCaller`, no middleware runs. */
  async list(call: Request, context: Context, asCaller: boolean): Promise<Definition[]> {
    const handler = (asCaller && this.protocol._resolveRequestHandler?.(LIST)) || this.#handlers.get(LIST);
    if (!handler) return [];
    const listNow = async () => (await listAll(handler, call, context)).map((tool) => this.#define(tool));
    if (handler !== this.#stockList) return listNow();
    // Turning every schema into JSON is slow, and the SDK's own list depends on nothing but these.
    const state = Object.entries(this.#registered).flatMap(([name, tool]) => {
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
    return Object.hasOwn(this.#registered, name);
  }

  /** Whether the caller lacks the tool's OAuth scopes. Version 2's HTTP layer checked only the call as it was sent. */
  async lacksScopes(request: Request, { http }: Context): Promise<boolean> {
    const tool = this.#registered[String(request.params?.name)];
    return Boolean(http && (await tool?.scopeChallenge?.({ request, authInfo: http.authInfo })));
  }

  #define({ name, description, inputSchema }: ListedTool): Definition {
    const registered = this.#registered[name];
    const location = (registered && this.#locations.get(registered)) ?? this.#location;
    // Version 1 lists a union or a refined object as taking nothing, which would make each of its keys unknown.
    const isUnstated = registered?.inputSchema && JSON.stringify(inputSchema) === '{"type":"object","properties":{}}';
    return { name, description, inputSchema: isUnstated ? { type: "object" } : inputSchema, "x-repair": { location } };
  }
}
