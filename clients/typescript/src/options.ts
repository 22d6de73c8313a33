export interface ClientOptions {
  /** The program and its first arguments, to which `serve` is added. The default is `["argrepair"]`. */
  command?: readonly [string, ...string[]];
  /** The workspace. By default the server looks for it from the current folder upward. */
  root?: string;
  /** Variables for the server, on top of this process's own. */
  env?: Readonly<Record<string, string>>;
  /** Whether to use the workspace's daemon, where editors see the refusals. The default is true. */
  shared?: boolean;
  /** How many milliseconds to wait for an answer, the server's start included. The default is 30,000. */
  timeout?: number;
}
