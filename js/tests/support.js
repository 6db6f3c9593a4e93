import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

export const path = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));
export const pinned = (name) => readFileSync(path(`tests/pinned/${name}`));
export const range = (count, key = (i) => i) => Array.from({ length: count }, (_, i) => key(i));

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "bloomgate-js-"));
  process.once("exit", () => rmSync(folder, { recursive: true }));
  return folder;
}

export const run = (program, args, options) =>
  execFileSync(program, args, { encoding: "utf8", stdio: "pipe", ...options });

/** The native command, which `./dev build` makes. */
export const command = (args, lines = []) =>
  run(path("build/release/cli/bloomgate"), args, { input: lines.map((line) => `${line}\n`).join("") });

/** The pinned answers: a file, the time, and a hex digit for each key of its type. */
export const pinnedRows = () =>
  String(pinned("answers.txt")).trim().split("\n").map((row) => row.split(" "));

/** As bytes, since not all are UTF-8. */
export const pinnedKeys = (type) =>
  pinned(`keys/${type}.txt`).toString("latin1").split("\n").slice(0, -1)
    .map((line) => Buffer.from(line, "latin1"));

/** Serves on loopback, and returns the address. */
export async function listen(handler) {
  const server = createServer(handler).unref();
  server.on("connection", (socket) => socket.unref());
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return `http://127.0.0.1:${server.address().port}`;
}

export const serveFolder = (folder) =>
  listen((request, response) => {
    const name = new URL(request.url, "http://127.0.0.1").pathname.replace(/\/$/, "/index.html");
    const type = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" }[extname(name)];
    try {
      const body = readFileSync(join(folder, name));
      response.writeHead(200, { "content-type": type ?? "application/octet-stream" }).end(body);
    } catch {
      response.writeHead(404).end();
    }
  });

/** A folder in which the package's tarball has been installed. */
export function installPackage() {
  const cwd = scratchFolder();
  const tarball = run("npm", ["pack", "--silent", path("build/js")], { cwd }).trim();
  run("npm", ["install", "--offline", "--no-audit", "--prefix", cwd, join(cwd, tarball)], { cwd });
  return cwd;
}
