// Runs a WASI program, with this machine's files and environment: node run_wasi.mjs PROGRAM [ARG...]
import { readFileSync } from "node:fs";
import { argv, env, exit } from "node:process";
import { setFlagsFromString } from "node:v8";
import { WASI } from "node:wasi";

// With these calls, Node 20 can crash if the memory has grown.
setFlagsFromString("--no-turbo-fast-api-calls");

const args = argv.slice(2);
const wasi = new WASI({ version: "preview1", args, env, preopens: { "/": "/" }, returnOnExit: true });
const imports = { wasi_snapshot_preview1: wasi.wasiImport };
const { instance } = await WebAssembly.instantiate(readFileSync(args[0]), imports);
exit(wasi.start(instance));
