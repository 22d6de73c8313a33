/** A call could not be checked, so it must not run. A refusal is a result, never this. */
export class ArgrepairError extends Error {
  override readonly name = "ArgrepairError";

  constructor(
    readonly code: "cannot-start" | "crashed" | "timeout" | "rejected-tool" | "bad-request" | "bad-answer" | "closed",
    message: string,
  ) {
    super(message);
  }
}
