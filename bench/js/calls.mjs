// Times one library, and prints nanoseconds a key as JSON: node calls.mjs NAME ENTRY_FILE KEYS
import { performance } from "node:perf_hooks";
import { argv } from "node:process";
import { pathToFileURL } from "node:url";

const [name, entry, count] = [argv[2], argv[3], Number(argv[4])];
const RATE = 0.01;
const library = await import(pathToFileURL(entry));

// The peers have no batch calls, and take only strings.
const peers = {
  bloomfilter: [() => library.BloomFilter.withTargetError(count, RATE), "test"],
  "@mcrowe/minibloom": [() => library.default.optimalFilter(count, RATE), "test"],
  "bloom-filters": [() => library.default.BloomFilter.create(count, RATE), "has"],
};
const [make, has] = peers[name] ?? [() => new library.Filter({ capacity: count, fpRate: RATE }), "has"];

// Through JSON, so that they are flat strings, as parsed input is.
const url = (i) => `https://www.site${(i * 7919) % 10007}.example.com/articles/${i}/page.html`;
const urls = (first) => JSON.parse(JSON.stringify(Array.from({ length: count }, (_, i) => url(first + i))));
const integers = (first) => Uint32Array.from({ length: count }, (_, i) => Math.imul(first + i, 0x9e3779b1));

function addEach(filter, keys) {
  for (let i = 0; i < keys.length; i++) filter.add(keys[i]);
}

function askEach(filter, keys) {
  const answers = new Uint8Array(keys.length);
  for (let i = 0; i < keys.length; i++) answers[i] = filter[has](keys[i]);
  return answers;
}

function addNumbers(filter, keys) {
  for (let i = 0; i < keys.length; i++) filter.add(String(keys[i]));
}

function askNumbers(filter, keys) {
  const answers = new Uint8Array(keys.length);
  for (let i = 0; i < keys.length; i++) answers[i] = filter[has](String(keys[i]));
  return answers;
}

/** The best of several rounds. Lookups are of absent keys. */
function time(makeKeys, add, ask) {
  const [members, strangers] = [makeKeys(0), makeKeys(count)];
  const best = { add: Infinity, has: Infinity };
  for (let round = 0, began = performance.now(); round < 3 || performance.now() - began < 1000; round++) {
    const filter = make();
    const start = performance.now();
    add(filter, members);
    const added = performance.now();
    const answers = ask(filter, strangers);
    best.has = Math.min(best.has, ((performance.now() - added) * 1e6) / count);
    best.add = Math.min(best.add, ((added - start) * 1e6) / count);
    best.rate = answers.filter(Boolean).length / count;
    if (round === 0 && !ask(filter, members).every(Boolean)) throw new Error(`${name} lost a key`);
    filter.close?.();
  }
  return best;
}

const batch = [(filter, keys) => filter.addMany(keys), (filter, keys) => filter.hasMany(keys)];
const single = time(urls, addEach, askEach);
const results = peers[name]
  ? { single, strings: single, integers: time(integers, addNumbers, askNumbers) }
  : { single, strings: time(urls, ...batch), integers: time(integers, ...batch) };
console.log(JSON.stringify(results));
