// build.js supplies this file: the WebAssembly module, in pieces that are packed in different ways.
import type { Packed } from "./lzma.js";

export declare const pieces: Packed[];
