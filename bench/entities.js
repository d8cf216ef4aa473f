// Times the page with and without its switch for entities. Prints a row of JSON for each measurement.
import { readFileSync } from "node:fs";
import { launch, serve } from "../tests/support/site.js";
import { folders } from "./sides.js";

const [work, job] = process.argv.slice(2);
/** @type {string[]} */
const abstracts = JSON.parse(readFileSync(job, "utf8"));

/** The time from a paste until the text has `selector`. @param {[string, string]} _ */
async function paste([text, selector]) {
  const [box, started] = [/** @type {HTMLTextAreaElement} */ (document.querySelector("textarea")), performance.now()];
  // This sentence makes sure of an entity.
  box.value = `${text} We use a neural network.`;
  box.dispatchEvent(new Event("input", { bubbles: true }));
  const isDone = () => text.includes(document.querySelector("[data-role]")?.textContent ?? "?!") && document.querySelector(selector);
  await new Promise((done) => new MutationObserver(() => isDone() && done(undefined)).observe(document, { subtree: true, childList: true }));
  return performance.now() - started;
}

/** @param {boolean} entities */
async function measure(entities) {
  const page = await browser.newPage();
  await page.goto(`${host.origin}/site/?engine=cpu`);
  await page.getByRole("switch").setChecked(entities);
  const times = [];
  for (const text of abstracts.slice(0, 35)) {
    times.push(await page.evaluate(paste, /** @type {[string, string]} */ ([text, entities ? "[data-entity]" : "[data-role]"])));
    await page.waitForTimeout(60);
  }
  const buffer = Buffer.from(abstracts.map((abstract) => JSON.stringify({ abstract })).join("\n"));
  await page.getByLabel("Choose files").setInputFiles({ name: "search.jsonl", mimeType: "text/plain", buffer });
  await page.getByRole("button", { name: "Cancel" }).waitFor();
  const started = performance.now();
  await page.waitForFunction(() => !document.querySelector("progress"), undefined, { polling: 50, timeout: 600_000 });
  const inSearch = (performance.now() - started) / abstracts.length;
  await page.close();
  return { "one abstract": times.slice(5).reduce((a, b) => a + b) / 30, "a search": inSearch };
}

const [host, browser] = await Promise.all([serve(folders(work)), launch()]);
const [both, alone] = [await measure(true), await measure(false)];
for (const name of /** @type {const} */ (["one abstract", "a search"])) {
  console.log(JSON.stringify({ work: `Page with entities against roles alone: ${name}`, ours: both[name], peer: alone[name], unit: "ms" }));
}
await browser.close();
host.close();
