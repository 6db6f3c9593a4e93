// Unpacks the WebAssembly module, which build.js packs as raw LZMA: gzip alone leaves it a third
// larger. It checks nothing, since it reads only that one input.

/** `contextBits` is LZMA's lc, and `positionBits` both its lp and its pb. */
export interface Packed {
  size: number;
  contextBits: number;
  positionBits: number;
  base64: string;
  /** The bytes are rising 32-bit numbers, of which only the differences are packed. */
  isRising: boolean;
}

// Where each group of probabilities starts.
const [IS_MATCH, IS_REPEAT, IS_OLDER, IS_OLDER_STILL, IS_OLDEST, IS_LONG] = [0, 48, 60, 72, 84, 96];
const [SLOT, NEAR, ALIGNED, LENGTH, REPEAT_LENGTH, LITERAL] = [144, 400, 528, 544, 880, 1216];

class RangeDecoder {
  #at = 5;
  #range = -1;
  #code = 0;

  constructor(
    readonly input: string,
    readonly odds: Uint16Array,
  ) {
    for (let i = 1; i < 5; i++) this.#code = (this.#code << 8) | input.charCodeAt(i);
  }

  /** With no `model`, 0 and 1 are equally likely. Both registers are unsigned, kept as int32. */
  bit(model = -1): number {
    const odds = model < 0 ? 0 : this.odds[model]!;
    const bound = model < 0 ? this.#range >>> 1 : Math.imul(this.#range >>> 11, odds);
    const bit = this.#code >>> 0 >= bound >>> 0 ? 1 : 0;
    if (bit) this.#code = (this.#code - bound) | 0;
    this.#range = bit && model >= 0 ? (this.#range - bound) | 0 : bound;
    if (model >= 0) this.odds[model] = bit ? odds - (odds >> 5) : odds + ((2048 - odds) >> 5);
    if (this.#range >>> 24 === 0) {
      this.#range <<= 8;
      this.#code = (this.#code << 8) | this.input.charCodeAt(this.#at++);
    }
    return bit;
  }

  tree(models: number, bits: number, lowestFirst = false): number {
    let node = 1;
    let reversed = 0;
    for (let i = 0; i < bits; i++) {
      node = 2 * node + this.bit(models + node);
      reversed |= (node & 1) << i;
    }
    return lowestFirst ? reversed : node - (1 << bits);
  }

  /** Just after a match, the byte that would have continued it guides the first bits. */
  literal(models: number, guide: number): number {
    let node = 1;
    for (let shift = 7; shift >= 0; shift--) {
      const expected = (guide >> shift) & 1;
      const bit = this.bit(models + node + (guide < 0 ? 0 : 256 << expected));
      if (bit !== expected) guide = -1;
      node = 2 * node + bit;
    }
    return node & 255;
  }

  length(models: number, position: number): number {
    if (!this.bit(models)) return 2 + this.tree(models + 8 + 8 * position, 3);
    if (!this.bit(models + 1)) return 10 + this.tree(models + 40 + 8 * position, 3);
    return 18 + this.tree(models + 72, 8);
  }

  distance(length: number): number {
    const slot = this.tree(SLOT + 64 * Math.min(length - 2, 3), 6);
    if (slot < 4) return slot + 1;
    const bits = (slot >> 1) - 1;
    let base = (2 + (slot & 1)) << bits;
    if (slot < 14) return base + this.tree(NEAR + base - slot, bits, true) + 1;
    for (let shift = bits - 1; shift >= 4; shift--) base += this.bit() << shift;
    return base + this.tree(ALIGNED, 4, true) + 1;
  }
}

function decode({ size, contextBits, positionBits, base64 }: Packed, out: Uint8Array): void {
  const odds = new Uint16Array(LITERAL + (768 << (contextBits + positionBits))).fill(1024);
  const coder = new RangeDecoder(atob(base64), odds);
  const distances = [1, 1, 1, 1]; // the latest first
  for (let at = 0, state = 0; at < size; ) {
    const position = at & ((1 << positionBits) - 1);
    const afterMatch = state >= 7;
    if (!coder.bit(IS_MATCH + 4 * state + position)) {
      const context = (position << contextBits) | (at && out[at - 1]! >> (8 - contextBits));
      out[at] = coder.literal(LITERAL + 768 * context, afterMatch ? out[at - distances[0]!]! : -1);
      at++;
      state = state < 4 ? 0 : state < 10 ? state - 3 : state - 6;
      continue;
    }
    let length = 1;
    if (!coder.bit(IS_REPEAT + state)) {
      length = coder.length(LENGTH, position);
      distances.pop();
      distances.unshift(coder.distance(length));
      state = afterMatch ? 10 : 7;
    } else {
      let age = coder.bit(IS_OLDER + state);
      if (age && coder.bit(IS_OLDER_STILL + state)) age = 2 + coder.bit(IS_OLDEST + state);
      if (age) distances.unshift(distances.splice(age, 1)[0]!);
      const isLong = age || coder.bit(IS_LONG + 4 * state + position);
      if (isLong) length = coder.length(REPEAT_LENGTH, position);
      state = afterMatch ? 11 : isLong ? 8 : 9;
    }
    for (const end = at + length, back = distances[0]!; at < end; at++) out[at] = out[at - back]!;
  }
}

export function unpack(piece: Packed, out: Uint8Array): void {
  decode(piece, out);
  const view = new DataView(out.buffer, out.byteOffset, out.length);
  for (let at = 4; piece.isRising && at < out.length; at += 4)
    view.setUint32(at, view.getUint32(at, true) + view.getUint32(at - 4, true), true);
}
