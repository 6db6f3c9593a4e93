// Copies keys into the module's memory, a run of one form at a time.
import { allocate, bytesAt, core, encoder, withMemory } from "./core.js";
import { BadKeyError } from "./errors.js";

/** Text, bytes, an integer of 64 bits, or the parts of a compound key. */
export type Key = string | Uint8Array | number | bigint | readonly (string | Uint8Array)[];

/** A column of integer keys. */
export type Column =
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | Float32Array
  | Float64Array
  | BigInt64Array
  | BigUint64Array;

export type Keys = Column | Iterable<Key>;
export type Chunk = Column | readonly unknown[];

/** The values of bg_key_form. */
export const [BYTES, INTEGERS] = [1, 2];

const MOST_KEYS = 4096;
const DATA_BYTES = 1 << 18;
const MOST_CHARACTERS = Math.floor(DATA_BYTES / 3); // UTF-8 takes up to 3 bytes for each

/** Where a run lies. `items` are integers, or offsets into `data`. */
export const run = {
  form: BYTES,
  items: allocate(8 * MOST_KEYS),
  data: allocate(DATA_BYTES),
  results: allocate(8 * MOST_KEYS),
};
const usualData = run.data;

function makeViews() {
  const { buffer } = core.memory;
  return {
    data: bytesAt(usualData, DATA_BYTES),
    offsets: new Uint32Array(buffer, run.items, MOST_KEYS + 1),
    reals: new Float64Array(buffer, run.items, MOST_KEYS),
    integers: new BigUint64Array(buffer, run.items, MOST_KEYS),
    answers: bytesAt(run.results, MOST_KEYS),
    counts: new BigUint64Array(buffer, run.results, MOST_KEYS),
  };
}

let cachedViews = makeViews();

/** Views are emptied when the memory grows. */
export function views(): ReturnType<typeof makeViews> {
  return cachedViews.data.length ? cachedViews : (cachedViews = makeViews());
}

/** Returns the size in `run.data`, or -1 for a long text. A loop beats a call only if it is short. */
export function stageText(text: string): number {
  const { data } = views();
  let [at, seen] = [0, 0];
  if (text.length <= 24) {
    for (; at < text.length; at++) seen |= data[at] = Math.min(text.charCodeAt(at), 0x80);
    if (seen < 0x80) return at;
  }
  return text.length <= MOST_CHARACTERS ? encoder.encodeInto(text, data).written : -1;
}

/** One call encodes a whole run, and its offsets are the lengths if it turns out to be ASCII. */
function stageTexts(keys: readonly unknown[], first: number): number {
  const { data, offsets } = views();
  let [joined, size, count] = ["", 0, 0];
  for (let at = first; at < keys.length; at++) {
    const key = keys[at];
    if (typeof key !== "string" || size + key.length > MOST_CHARACTERS) break;
    joined += key;
    offsets[++count] = size += key.length;
  }
  offsets[0] = 0;
  if (encoder.encodeInto(joined, data).written === size) return count;
  for (let i = 0, end = 0; i < count; i++)
    offsets[i + 1] = end += encoder.encodeInto(keys[first + i] as string, data.subarray(end)).written;
  return count;
}

/** Unlike `instanceof`, this also knows arrays from other frames and from test sandboxes. */
function typeOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice(8, -1);
}

const isBytes = (key: unknown): key is Uint8Array =>
  ArrayBuffer.isView(key) && typeOf(key) === "Uint8Array";

function badKey(message: string): BadKeyError {
  return new BadKeyError(message, "BG_BAD_KEY");
}

function partBytes(key: unknown): Uint8Array {
  if (typeof key === "string") return encoder.encode(key);
  if (isBytes(key)) return key;
  throw badKey(`the parts of a compound key are strings or Uint8Arrays, not ${typeOf(key)}`);
}

function joinParts(key: unknown[]): Uint8Array {
  if (!key.length) throw badKey("a compound key needs a part");
  const parts = Array.from(key, partBytes);
  const size = parts.reduce((sum, part) => sum + part.length, 0);
  return withMemory(8 * parts.length + size, (list) => {
    const slices = new Uint32Array(core.memory.buffer, list, 2 * parts.length);
    let at = list + slices.byteLength;
    parts.forEach((part, index) => {
      slices.set([at, part.length], 2 * index);
      bytesAt(at).set(part);
      at += part.length;
    });
    const joinedSize = core.bg_join_key(list, parts.length, 0, 0) >>> 0;
    return withMemory(joinedSize, (joined) => {
      core.bg_join_key(list, parts.length, joined, joinedSize);
      return bytesAt(joined, joinedSize).slice();
    });
  });
}

function stageBytes(keys: readonly unknown[], first: number): number {
  const { data, offsets } = views();
  let [size, count] = [0, 0];
  for (let at = first; at < keys.length; at++) {
    const key = keys[at];
    if (!isBytes(key) || size + key.length > DATA_BYTES) break;
    data.set(key, size);
    offsets[++count] = size += key.length;
  }
  offsets[0] = 0;
  return count;
}

/** A long or compound key is a run of its own, in memory that `endRun` frees. */
function stageAlone(key: unknown): number {
  if (typeof key !== "string" && !isBytes(key) && !Array.isArray(key))
    throw badKey(`a key is a string, a Uint8Array or an integer, not ${typeOf(key)}`);
  const bytes = Array.isArray(key) ? joinParts(key) : partBytes(key);
  run.data = allocate(bytes.length);
  bytesAt(run.data).set(bytes);
  views().offsets.set([0, bytes.length]);
  return 1;
}

export function endRun(): void {
  if (run.data !== usualData) core.free(run.data);
  run.data = usualData;
}

function convertReals(count: number): number {
  const converted = core.to_integers(run.items, count);
  if (converted) return converted;
  throw badKey("a number is a key only if it is a safe integer; give a larger one as a bigint");
}

function stageNumbers(keys: readonly unknown[], first: number): number {
  const { reals } = views();
  let count = 0;
  for (let key; typeof (key = keys[first + count]) === "number"; ) reals[count++] = key;
  return convertReals(count);
}

function stageBigints(keys: readonly unknown[], first: number): number {
  const { integers } = views();
  let count = 0;
  for (let key; typeof (key = keys[first + count]) === "bigint"; integers[count++] = key)
    if (key < -(2n ** 63n) || key >= 2n ** 64n) break;
  if (count) return count;
  throw badKey("an integer key is from -2^63 to 2^64-1");
}

function stageColumn(keys: Column): number {
  if (typeof keys[0] === "number") {
    views().reals.set(keys as Float64Array);
    return convertReals(keys.length);
  }
  views().integers.set(keys as BigUint64Array);
  return keys.length;
}

/** Stages keys from `first` on, and returns how many. If that key is bad, it throws. */
export function beginRun(keys: Chunk, first: number): number {
  const key = keys[first];
  run.form = typeof key === "number" || typeof key === "bigint" ? INTEGERS : BYTES;
  if (ArrayBuffer.isView(keys)) return stageColumn(keys.subarray(first));
  if (typeof key === "number") return stageNumbers(keys, first);
  if (typeof key === "bigint") return stageBigints(keys, first);
  return (typeof key === "string" ? stageTexts : stageBytes)(keys, first) || stageAlone(key);
}

/** The keys in pieces that fit a run. Each is a copy, so that no user's code runs during one. */
export function* chunksOf(keys: Keys): Generator<Chunk> {
  if (typeof keys !== "object" || typeof keys?.[Symbol.iterator] !== "function")
    throw badKey(`expected an array or another iterable of keys, not ${typeOf(keys)}`);
  if (ArrayBuffer.isView(keys)) {
    for (let at = 0; at < keys.length; at += MOST_KEYS) yield keys.subarray(at, at + MOST_KEYS);
  } else if (Array.isArray(keys)) {
    for (let at = 0; at < keys.length; at += MOST_KEYS) yield keys.slice(at, at + MOST_KEYS);
  } else {
    let chunk: Key[] = [];
    for (const key of keys) {
      // An iterator may fill the same buffer again for its next key.
      if (chunk.push(isBytes(key) ? new Uint8Array(key) : key) < MOST_KEYS) continue;
      yield chunk;
      chunk = [];
    }
    yield chunk;
  }
}

