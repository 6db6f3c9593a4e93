import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import process from "node:process";
import test from "node:test";

import { Filter } from "../../build/js/node.js";
import { path, range, run, scratchFolder } from "./support.js";

test("the recipe for keeping clients current gives a small patch that works", () => {
  const page = readFileSync(path("docs/javascript.md"), "utf8");
  const [, script] = /## Keeping clients current.*?```sh\n(.*?)```/s.exec(page);
  const cwd = scratchFolder();
  const hosts = (first) => range(50_000, (i) => `0.0.0.0 site${first + i}.example\n`).join("");
  writeFileSync(`${cwd}/monday.hosts`, hosts(0));
  writeFileSync(`${cwd}/tuesday.hosts`, hosts(10));
  run("sh", ["-ec", script], { cwd, env: { PATH: `${path("build/release/cli")}:${process.env.PATH}` } });

  const patched = Filter.fromBytes(readFileSync(`${cwd}/patched.bgf`));
  assert.deepEqual(patched.hasMany(["site0.example", "site50009.example"]), [false, true]);
  assert.ok(statSync(`${cwd}/tuesday.patch`).size < 5000);
});
