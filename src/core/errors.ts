export type ErrorCode =
  /** A wrong flag, argument or command. */
  | "usage"
  | "settings"
  | "plugin"
  | "not_found"
  | "locked"
  | "tampered"
  | "storage"
  | "sandbox"
  | "denied"
  | "limit"
  /** Input that cannot be understood: a file, a frame, a tool's arguments. */
  | "invalid"
  /** Another party could not be reached, or failed. */
  | "unavailable"
  | "closed";

/** An expected failure. Its message says what happened, to what, and what to do next. */
export class SwornError extends Error {
  override readonly name = "SwornError";

  /** A plugin may throw one from another copy of this package. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && value.name === "SwornError";
  }

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The `code` of a system error or a SwornError. */
export const codeOf = (error: unknown): string | undefined => (error as { code?: string } | undefined)?.code;
