// Moves a filter's file into and out of the module's memory.
import { allocate, bytesAt, check, core, type Pointer, withMemory } from "./core.js";
import { FilterError, FormatError } from "./errors.js";

/** A file at `start`, inside an allocation that its owner frees. */
export interface Image {
  block: Pointer;
  start: Pointer;
  size: number;
}

const LINE = 64; // tables are fastest on cache lines
const lineStart = (block: Pointer): Pointer => Math.ceil(block / LINE) * LINE;

export function imageOfBytes(file: ArrayBufferView | ArrayBuffer): Image {
  if (typeof file?.byteLength !== "number")
    throw new FormatError("expected a file's bytes, such as a Uint8Array", "BG_NOT_A_FILTER");
  const size = file.byteLength;
  const block = allocate(size + LINE);
  if (size) {
    const isView = ArrayBuffer.isView(file);
    const bytes = isView ? new Uint8Array(file.buffer, file.byteOffset, size) : new Uint8Array(file);
    bytesAt(lineStart(block)).set(bytes);
  }
  return { block, start: lineStart(block), size };
}

function resize(image: Image, room: number, more: number): void {
  // realloc grows a block in place only into free memory, so first make the heap that much larger.
  core.free(core.realloc(0, more + LINE));
  const offset = image.start - image.block;
  image.block = allocate(room + LINE, image.block);
  image.start = lineStart(image.block);
  if (image.start !== image.block + offset)
    bytesAt(image.block).copyWithin(image.start - image.block, offset, offset + image.size);
}

/** Each chunk goes straight to its place. Content-Length is only a hint: the body may be packed. */
export async function imageOfResponse(response: Response): Promise<Image> {
  if (!response.ok) {
    await response.body?.cancel();
    throw new FilterError(`cannot read a filter: the server answered ${response.status}`, "BG_IO");
  }
  const reader = response.body?.getReader();
  let room = Math.max(0, Math.floor(Number(response.headers.get("content-length"))) || 0);
  const image = { block: 0, start: 0, size: 0 };
  try {
    resize(image, room, 0);
    for (let chunk; (chunk = (await reader?.read())?.value); image.size += chunk.length) {
      if (image.size + chunk.length > room) {
        const more = chunk.length + Math.min(Math.floor(room / 4), 1 << 26);
        resize(image, (room += more), more);
      }
      bytesAt(image.start + image.size).set(chunk);
    }
    resize(image, image.size, 0);
    return image;
  } catch (error) {
    core.free(image.block);
    reader?.cancel().catch(() => undefined);
    throw error;
  }
}

export function exportFile(filter: Pointer): Uint8Array<ArrayBuffer> {
  const file = new Uint8Array(Number(core.bg_file_size(filter)));
  const step = Math.min(file.length, 1 << 24);
  withMemory(step, (buffer) => {
    let at = 0;
    do {
      // With no file to give, the first call says why.
      const size = Math.min(step, file.length - at);
      check(core.bg_export(filter, BigInt(at), buffer, size));
      file.set(bytesAt(buffer, size), at);
    } while ((at += step) < file.length);
  });
  return file;
}
