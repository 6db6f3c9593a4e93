// Makes the npm package in build/js, and the demo page in build/page: node build.js MODULE.wasm
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { argv } from "node:process";
import { fileURLToPath } from "node:url";

import { build } from "rolldown";

const path = (name) => fileURLToPath(new URL(name, import.meta.url));
const [built, page] = [path("../build/js"), path("../build/page")];

/** Where the module's data section starts. Each section is an id, a size in LEB128, and a body. */
function dataStart(wasm) {
  const DATA = 11;
  let at = 8;
  while (wasm[at++] !== DATA) {
    let [size, shift] = [0, 0];
    do size += (wasm[at] & 127) * 128 ** shift++;
    while (wasm[at++] & 128);
    at += size;
  }
  return at;
}

/** The start and end of the longest table of rising 32-bit numbers: Unicode's ranges. */
function longestRisingRun(bytes) {
  let longest = [0, 0];
  for (let start = 0; start + 4 <= bytes.length; start++) {
    let end = start + 4;
    while (end + 4 <= bytes.length && bytes.readUInt32LE(end) > bytes.readUInt32LE(end - 4)) end += 4;
    if (end - start > longest[1] - longest[0]) longest = [start, end];
  }
  return longest;
}

function pack(bytes, contextBits, positionBits, isRising = false) {
  const input = Buffer.from(bytes);
  for (let at = 4; isRising && at < bytes.length; at += 4)
    input.writeUInt32LE(bytes.readUInt32LE(at) - bytes.readUInt32LE(at - 4), at);
  const filter = `--lzma1=preset=9e,dict=1MiB,lc=${contextBits},lp=${positionBits},pb=${positionBits}`;
  const base64 = execFileSync("xz", ["--format=raw", filter], { input }).toString("base64");
  return { size: input.length, contextBits, positionBits, base64, isRising };
}

/** The data is mostly tables of 4-byte numbers, which pack better by their position. */
function packedModule(wasm) {
  const [code, data] = [wasm.subarray(0, dataStart(wasm)), wasm.subarray(dataStart(wasm))];
  const [start, end] = longestRisingRun(data);
  const pieces = [
    pack(code, 3, 0),
    pack(data.subarray(0, start), 2, 2),
    pack(data.subarray(start, end), 0, 2, true),
    pack(data.subarray(end), 0, 2),
  ];
  return `export const pieces = ${JSON.stringify(pieces)};`;
}

const manifest = {
  name: "bloomgate",
  version: /define BG_VERSION "(.+)"/.exec(readFileSync(path("../include/bloomgate.h"), "utf8"))[1],
  description: "Fast, trustworthy Bloom filters",
  type: "module",
  types: "./index.d.ts",
  exports: { types: "./index.d.ts", browser: "./index.js", node: "./node.js", default: "./index.js" },
  engines: { node: ">=18" },
};

for (const folder of [built, page]) rmSync(folder, { recursive: true, force: true });
mkdirSync(built, { recursive: true });
execFileSync(path("node_modules/.bin/tsc"), ["--project", path(".")], { stdio: "inherit" });
await build({
  input: path("src/index.ts"),
  plugins: [
    {
      name: "wasm",
      resolveId: (name) => (name === "./wasm.js" ? "\0wasm" : null),
      load: (id) => (id === "\0wasm" ? packedModule(readFileSync(argv[2])) : null),
    },
  ],
  checks: { bundlerTimings: false },
  transform: { target: "es2022" },
  output: { file: `${built}/index.js`, minify: true, keepNames: true },
});
cpSync(path("src/node.js"), `${built}/node.js`);
writeFileSync(`${built}/package.json`, `${JSON.stringify(manifest, null, 2)}\n`);
cpSync(path("README.md"), `${built}/README.md`);

cpSync(path("demo"), page, { recursive: true });
cpSync(built, `${page}/bloomgate`, { recursive: true });
