export { KEY_TYPES, KINDS } from "./core.js";
export {
  AbsentError,
  BadKeyError,
  FilterError,
  FormatError,
  FullError,
  InvalidError,
  MemoryError,
  MismatchError,
  UnsupportedError,
} from "./errors.js";
export { Filter, plan } from "./filter.js";
export type { Column, Key, Keys } from "./keys.js";
export type { Info, ListCounts, Options, ReadOptions, Stats } from "./records.js";
export type { Counted } from "./top.js";
