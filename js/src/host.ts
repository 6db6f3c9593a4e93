// What the library asks of its host: the time, randomness, and SHA-1 for passwords.
import { UnsupportedError } from "./errors.js";

export async function sha1(bytes: BufferSource): Promise<string> {
  if (!globalThis.crypto?.subtle) {
    const message = "passwords need crypto.subtle, which a page has only on HTTPS or localhost";
    throw new UnsupportedError(message, "BG_UNSUPPORTED");
  }
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-1", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** The WASI calls that the module imports. Those about files are never reached. */
export function systemCalls(memory: () => ArrayBuffer): WebAssembly.ModuleImports {
  const [OK, BAD_FILE] = [0, 8];
  const calls: Record<string, unknown> = {
    clock_time_get(_clock: number, _precision: bigint, nanoseconds: number) {
      new DataView(memory()).setBigUint64(nanoseconds >>> 0, BigInt(Date.now()) * 1000000n, true);
      return OK;
    },
    random_get(bytes: number, size: number) {
      crypto.getRandomValues(new Uint8Array(memory(), bytes >>> 0, size));
      return OK;
    },
  };
  const get = (_: unknown, name: string): unknown => calls[name] ?? ((): number => BAD_FILE);
  return new Proxy<WebAssembly.ModuleImports>({}, { get });
}
