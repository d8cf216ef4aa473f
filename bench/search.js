// Times the page on a search of 20,000 records. Prints a row of JSON for each measurement, with its limit as the peer.
import { readFileSync, writeFileSync } from "node:fs";
import { launch, serve } from "../tests/support/site.js";
import { folders } from "./sides.js";
import { peakMemory } from "./visit.js";

/** @typedef {import("playwright-core").Page} Page */

const RECORDS = 20_000;
const QUERIES = ["pain", "methods:randomi* -methods:mice", '"the effect of" OR *tion', "the", "e*", "conclusions:(safe OR effective)"];
const [work, job] = process.argv.slice(2);
/** @type {string[]} */
const abstracts = JSON.parse(readFileSync(job, "utf8"));

/** @type {(name: string, ours: number, peer: number, unit?: string) => void} */
const report = (name, ours, peer, unit = "ms") => console.log(JSON.stringify({ work: `Search: ${name}`, ours, peer, unit }));

/** @param {number} index */
function record(index) {
  const text = abstracts[index % abstracts.length];
  const authors = Array.from({ length: 6 }, (_, author) => `AU  - Author${author}, A.\n`).join("");
  return `TY  - JOUR\nTI  - ${text.slice(0, 110)}\n${authors}PY  - 2020\nJO  - A Journal\nDO  - 10.1000/${index}\nAB  - ${text}\nER  - \n\n`;
}

/** The time from the next `event` to the frame in which a selector first matches. */
function timeUntil(/** @type {Page} */ page, /** @type {string} */ event, /** @type {string} */ selector) {
  return page.evaluate(
    ([event, selector]) =>
      new Promise((done) => {
        const start = () => {
          const started = performance.now();
          const check = () => document.querySelector(selector) && requestAnimationFrame(() => done(performance.now() - started));
          new MutationObserver(check).observe(document, { subtree: true, childList: true });
        };
        window.addEventListener(event, start, { once: true, capture: true });
      }),
    [event, selector],
  );
}

/** Marks a record, opens one at a sentence and corrects that, and reports the time until each is drawn. */
async function screen(/** @type {Page} */ page, /** @type {string} */ when) {
  /** @type {[string, string, string, () => Promise<void>][]} */
  const actions = [
    ["a mark", "keydown", ".record[data-mark]", () => page.keyboard.press("i")],
    ["opening a record", "click", ".chooser", () => page.locator(".record [data-role]").first().click()],
    ["a correction", "click", ".reader .corrected", () => page.locator(".chooser [aria-pressed=false]").first().click()],
  ];
  for (const [name, event, selector, act] of actions) {
    const [time] = await Promise.all([timeUntil(page, event, selector), page.waitForTimeout(500).then(act)]);
    report(`${name} ${when}, against 100 ms`, time, 100);
  }
  await page.getByRole("button", { name: "Close" }).click();
}

/** @param {Page} page */
const labelled = async (page) => Number((await page.locator(".account summary").textContent())?.match(/([\d,]+) labelled/)?.[1].replace(",", ""));

/** The slowest answer, until the frame that shows it. */
const search = (/** @type {Page} */ page) =>
  page.evaluate(async (queries) => {
    const [box, found] = [/** @type {HTMLInputElement} */ (document.querySelector("[type=search]")), document.querySelector("output")];
    const times = [];
    for (const query of queries) {
      const [started, before] = [performance.now(), found?.textContent];
      box.value = query;
      box.dispatchEvent(new Event("input", { bubbles: true }));
      while (found?.textContent === before || !found?.textContent) await new Promise(requestAnimationFrame);
      times.push(performance.now() - started);
      await new Promise((done) => setTimeout(done, 300));
    }
    box.value = "";
    box.dispatchEvent(new Event("input", { bubbles: true }));
    return Math.max(...times);
  }, QUERIES);

/** The time between frames that 19 in 20 keep to, at 3,600 pixels a second. */
const scroll = (/** @type {Page} */ page) =>
  page.getByRole("table").evaluate(async (table) => {
    /** @type {number[]} */
    const times = [];
    for (let frame = 0; frame < 300; frame++) {
      table.scrollTop += 60;
      times.push(await new Promise(requestAnimationFrame));
    }
    const gaps = times.slice(1).map((time, index) => time - times[index]);
    return gaps.sort((a, b) => a - b)[Math.floor(0.95 * gaps.length)];
  });

/** Milliseconds for an abstract on each of as many bare engines as the page starts. */
const bareEngines = (/** @type {Page} */ page, /** @type {string[]} */ texts) =>
  page.evaluate(async (texts) => {
    const run = async () => {
      const worker = /** @type {Worker} */ (Reflect.get(window, "takeWorker")("cpu-relaxed"));
      /** @type {{ Reply?: { Labelled?: { milliseconds: number } } }[]} */
      const replies = [];
      const requests = [{ Load: ["Roles", new URL("models/roles.safetensors", location.href).href] }, ...texts.map((Label) => ({ Label }))];
      await new Promise((done) => {
        worker.onmessage = ({ data: [message] }) => message.Reply && replies.push(message) === requests.length && done(undefined);
        requests.forEach((request) => worker.postMessage([request, null]));
      });
      worker.terminate();
      return replies.slice(11).map((reply) => reply.Reply?.Labelled?.milliseconds ?? NaN);
    };
    const cores = navigator.hardwareConcurrency;
    const engines = Math.min(cores > 4 ? cores - 1 : cores, 8);
    const times = (await Promise.all(Array.from({ length: engines }, run))).flat();
    return { engines, milliseconds: times.reduce((a, b) => a + b) / times.length };
  }, texts);

/** Opens the search in a new browser, and gives the time until its table shows. */
async function open(/** @type {string} */ query, /** @type {string} */ file) {
  const browser = await launch();
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(`${host.origin}/site/${query}`);
  await page.getByText("There is no text yet").waitFor();
  const [shown] = await Promise.all([timeUntil(page, "change", ".record b"), page.getByLabel("Choose files").setInputFiles(file)]);
  return { browser, page, shown };
}

const host = await serve(folders(work));
const file = `${work}/search.ris`;
writeFileSync(file, Array.from({ length: RECORDS }, (_, index) => record(index)).join(""));
{
  const { browser, page, shown } = await open("", file);
  report("the table shows, against 2 s", shown, 2000);
  await page.getByText("Saved in this browser").waitFor();
  await page.getByText(/min left/).waitFor();
  const [first, started] = [await labelled(page), performance.now()];
  await page.waitForTimeout(15_000);
  const [last, elapsed] = [await labelled(page), performance.now() - started];
  report("the slowest search while labelling, against 100 ms", await search(page), 100);
  await screen(page, "while labelling");
  report("a frame while scrolling and labelling, against 30 a second", await scroll(page), 1000 / 30);
  report("peak memory while labelling, against 1 GB", peakMemory("playwright").resident, 1000, "MB");
  await page.getByRole("button", { name: "Cancel" }).click();
  const same = Array.from({ length: last - first + 10 }, (_, index) => abstracts[(first - 10 + index) % abstracts.length]);
  const { engines, milliseconds } = await bareEngines(page, same);
  report(`an abstract on each of ${engines} workers, against bare engines`, (engines * elapsed) / (last - first), milliseconds);
  await browser.close();
}
{
  // Labelling them all with the shipped model would take ten minutes.
  const { browser, page } = await open("?model=/work/tiny.safetensors", file);
  await page.getByRole("button", { name: "Cancel" }).waitFor({ state: "detached", timeout: 900_000 });
  report("the slowest search once labelled, against 100 ms", await search(page), 100);
  await screen(page, "once labelled");
  report("a frame while scrolling once labelled, against 30 a second", await scroll(page), 1000 / 30);
  await page.getByText("Export", { exact: true }).click();
  const started = performance.now();
  await Promise.all([page.waitForEvent("download"), page.getByText("CSV").click()]);
  report("a CSV export, against 2 s", performance.now() - started, 2000);
  report("peak memory once labelled and exported, against 1 GB", peakMemory("playwright").resident, 1000, "MB");
  await page.reload();
  await page.locator(".record [data-role]").first().waitFor();
  report("the table shows after a reload, against 2 s", await page.evaluate(() => performance.now()), 2000);
  await browser.close();
}
host.close();
