// Loads a blocklist or a filter's file, and answers questions about it.
import { Filter, FilterError } from "./bloomgate/index.js";

const SAMPLE = "0.0.0.0 ads.example\n0.0.0.0 bücher-spam.example\n||tracker.example^\n";
const element = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");

let filter;
let [loads, questions] = [0, 0]; // so that a slow result never replaces a later one

function fromList(text) {
  const built = new Filter({ keys: "domain", fit: true });
  try {
    const { entries, rules, junk } = built.addList(text);
    if (!entries) throw new Error("it lists no names");
    built.finish();
    const skipped = rules + junk ? `, ${count(rules + junk)} more skipped` : "";
    return [built, `${count(entries)} ${entries === 1 ? "entry" : "entries"}${skipped}`];
  } catch (error) {
    built.close();
    throw error;
  }
}

/** Windows programs save text as UTF-16, with a byte-order mark. */
function decode(bytes) {
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()];
  return new TextDecoder(encoding).decode(bytes);
}

async function fromFile(file) {
  const isGzip = new Uint8Array(await file.slice(0, 2).arrayBuffer()).join() === "31,139";
  const open = () =>
    new Response(isGzip ? file.stream().pipeThrough(new DecompressionStream("gzip")) : file);
  try {
    const opened = await Filter.fromResponse(open());
    return [opened, `sized for ${count(opened.info.capacity)} keys`];
  } catch (error) {
    if (error.code !== "BG_NOT_A_FILTER" || file.name.endsWith(".bgf")) throw error;
    return fromList(decode(new Uint8Array(await open().arrayBuffer())));
  }
}

function show(name, [loaded, summary]) {
  filter?.close();
  filter = loaded;
  const { kind, keys, bytes, fpRate } = filter.info;
  const rate = `1 false “maybe” in ${count(Math.round(1 / fpRate))}`;
  element("problem").textContent = "";
  element("loaded").textContent =
    `${name}: ${summary}. A ${kind} filter of ${keys} keys in ${count(bytes)} bytes, planned for ${rate}.`;
  const labels = { domain: "URL or name", url: "URL", sha1: "Password" };
  element("question-label").textContent = labels[keys] ?? "Key";
  if (element("question").type === "password") element("question").value = ""; // never show it
  element("question").type = keys === "sha1" ? "password" : "text";
  return ask();
}

async function load(file) {
  if (!file) return;
  const turn = ++loads;
  try {
    const result = await fromFile(file);
    if (turn === loads) await show(file.name, result);
    else result[0].close();
  } catch (error) {
    if (turn === loads) element("problem").textContent = `Cannot use ${file.name}: ${error.message}`;
  }
}

async function answerTo(question) {
  if (!question) return ["", "", "Type something to ask about."];
  try {
    const isPassword = filter.info.keys === "sha1";
    const subject = isPassword ? "That password" : question;
    return (isPassword ? await filter.hasPassword(question) : filter.has(question))
      ? ["maybe", "Maybe listed", `${subject} is on the list, or is a rare false positive.`]
      : ["no", "Definitely not listed", `${subject} is not on the list.`];
  } catch (error) {
    if (!(error instanceof FilterError)) throw error;
    return ["bad", "Cannot ask that", error.message];
  }
}

async function ask() {
  const turn = ++questions;
  const [tone, verdict, detail] = await answerTo(element("question").value);
  if (turn !== questions) return;
  const answer = element("answer");
  answer.className = tone;
  answer.firstElementChild.textContent = verdict;
  answer.lastElementChild.textContent = detail;
}

element("question").addEventListener("input", ask);
element("file").addEventListener("change", ({ target }) => {
  load(target.files[0]);
  target.value = ""; // so that the same file can be chosen again
});

// A file dropped anywhere counts, or the browser would leave the page to show it.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    element("drop").classList.toggle("over", type === "dragover");
    if (type === "drop") load(event.dataTransfer.files[0]);
  });
}

show("Sample list (ads.example, tracker.example and one more)", fromList(SAMPLE));
