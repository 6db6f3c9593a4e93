/** The base of every error that is particular to filters. */
export class FilterError extends Error {
  override name = "FilterError";
  /** In a call on many keys, the key at which it stopped. The keys before it were applied. */
  declare index?: number;

  /** `code` is the library's name for the cause, such as "BG_TRUNCATED". */
  constructor(
    message: string,
    readonly code: string,
  ) {
    super(message);
  }
}

/** An option is unknown, out of range, or contradicts another; or the filter is closed. */
export class InvalidError extends FilterError {
  override name = "InvalidError";
}

/** A value is no key, or does not fit the filter's key type. */
export class BadKeyError extends FilterError {
  override name = "BadKeyError";
}

/** The bytes are no filter, or are cut short, damaged or too new. */
export class FormatError extends FilterError {
  override name = "FormatError";
}

/** Memory ran out, or the filter would pass its `memoryLimit`. No filter lost a key. */
export class MemoryError extends FilterError {
  override name = "MemoryError";
}

/** The kind or key type lacks the operation, or the filter waits for `finish`. */
export class UnsupportedError extends FilterError {
  override name = "UnsupportedError";
}

/** The filter has no room for a key. It lost none. */
export class FullError extends FilterError {
  override name = "FullError";
}

/** A key to remove was never added. */
export class AbsentError extends FilterError {
  override name = "AbsentError";
}

/** Two filters are unlike, or a file is asked with keys in a form that it does not hold. */
export class MismatchError extends FilterError {
  override name = "MismatchError";
}

const classes: Record<string, typeof FilterError> = {
  BG_INVALID: InvalidError,
  BG_BAD_KEY: BadKeyError,
  BG_NOT_A_FILTER: FormatError,
  BG_AMBIGUOUS: FormatError,
  BG_TOO_NEW: FormatError,
  BG_TRUNCATED: FormatError,
  BG_DAMAGED: FormatError,
  BG_NO_MEMORY: MemoryError,
  BG_UNSUPPORTED: UnsupportedError,
  BG_UNFINISHED: UnsupportedError,
  BG_FULL: FullError,
  BG_ABSENT: AbsentError,
  BG_MISMATCH: MismatchError,
};

/** @internal */
export function errorFor(code: string, message: string): FilterError {
  return new (classes[code] ?? FilterError)(message, code);
}
