// Times the built page and the peer's in one Chromium. Prints a row of JSON for each measurement.
import { readFileSync } from "node:fs";
import { hideRelaxedSimd, launch, serve } from "../tests/support/site.js";

/** @typedef {{ text: string, windows: number[][] }} Abstract */
/** @typedef {{ shape: string, length: string, abstracts: Abstract[] }} Case */
/** @typedef {"relaxed" | "plain" | "peer"} Side */
/** @typedef {import("playwright-core").Browser} Browser */

const [folder, job] = process.argv.slice(2);
/** @type {Case[]} */
const cases = JSON.parse(readFileSync(job, "utf8"));
const host = await serve({ "/site/": "dist", "/work/": folder, "/bench/": "bench", "/ort/": "node_modules/onnxruntime-web/dist" });

/**
 * Pastes an abstract. Gives the page's clock before that, and once its labels are in the document.
 * @param {Abstract} abstract
 * @returns {Promise<[number, number]>}
 */
async function paste({ text }) {
  /** @param {() => unknown} test */
  const until = (test) =>
    new Promise((done) => {
      const observer = new MutationObserver(() => test() && done(observer.disconnect()));
      if (test()) done(undefined);
      else observer.observe(document, { subtree: true, childList: true, characterData: true });
    });
  await until(() => document.querySelector("textarea"));
  const [box, started] = [/** @type {HTMLTextAreaElement} */ (document.querySelector("textarea")), performance.now()];
  box.value = text;
  box.dispatchEvent(new Event("input", { bubbles: true }));
  await until(() => {
    const shown = [...document.querySelectorAll("[data-role]")].map((span) => span.textContent);
    return shown.length > 0 && shown.every((sentence) => text.includes(sentence));
  });
  return [started, performance.now()];
}

/**
 * The same for the peer.
 * @param {Abstract} abstract
 * @returns {Promise<[number, number]>}
 */
async function encode({ windows }) {
  const peer = await import("./peer.js");
  const started = performance.now();
  await peer.encode(windows);
  return [started, performance.now()];
}

/**
 * Opens one side with an empty cache. Gives what runs an abstract on it.
 * @param {Browser} browser
 * @param {Side} side
 * @param {string} shape
 */
async function open(browser, side, shape) {
  const page = await browser.newPage();
  if (side === "plain") await page.addInitScript(hideRelaxedSimd);
  const model = `/work/${shape}/int8`;
  const path = side === "peer" ? `/bench/peer.html?model=${model}.onnx` : `/site/?engine=cpu&model=${model}.safetensors`;
  await page.goto(host.origin + path, { waitUntil: "commit" });
  if (side === "peer") await page.waitForLoadState("domcontentloaded");
  return (/** @type {Abstract} */ abstract) => page.evaluate(side === "peer" ? encode : paste, abstract);
}

/**
 * The largest peak of any renderer process, in MB. A page's workers live in its renderer.
 * @param {Browser} browser
 */
async function peakMemory(browser) {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
  const statuses = processInfo.filter(({ type }) => type === "renderer").map(({ id }) => readFileSync(`/proc/${id}/status`, "utf8"));
  return Math.max(...statuses.map((status) => (Number(status.match(/VmHWM:\s*(\d+)/)?.[1]) * 1024) / 1e6));
}

/**
 * @template T
 * @param {(browser: Browser) => Promise<T>} work
 */
async function inNewBrowser(work) {
  const browser = await launch();
  // A browser is busy for a moment after it starts.
  await new Promise((rested) => setTimeout(rested, 1000));
  return work(browser).finally(() => browser.close());
}

/** @type {(work: string, ours: number, peer: number, unit?: string) => void} */
const report = (work, ours, peer, unit = "ms") => console.log(JSON.stringify({ work: `Page: ${work}`, ours, peer, unit }));

for (const { shape, length, abstracts } of cases) {
  const [relaxed, plain, peer] = await inNewBrowser(async (browser) => {
    const sides = [];
    for (const side of /** @type {Side[]} */ (["relaxed", "plain", "peer"])) {
      const run = await open(browser, side, shape);
      for (const abstract of abstracts.slice(-2)) await run(abstract);
      sides.push({ run, total: 0 });
    }
    for (const abstract of abstracts) {
      for (const side of sides) {
        const [started, ended] = await side.run(abstract);
        side.total += ended - started;
        // The page draws after it has answered, and that must not slow the next side.
        await new Promise((drawn) => setTimeout(drawn, 40));
      }
    }
    return sides.map(({ total }) => total / abstracts.length);
  });
  const name = shape === "MiniLM" ? length : `${length}, ${shape}`;
  report(`${name}, relaxed SIMD`, relaxed, peer);
  report(`${name}, plain SIMD`, plain, peer);
}

const { shape, abstracts } = cases[0];
/** @type {Record<string, { first: number, memory: number }[]>} */
const visits = { relaxed: [], peer: [] };
for (let turn = 0; turn < 5; turn++) {
  for (const side of /** @type {Side[]} */ (["relaxed", "peer"])) {
    const visit = await inNewBrowser(async (browser) => {
      const run = await open(browser, side, shape);
      const [, first] = await run(abstracts[turn]);
      for (const abstract of abstracts.slice(5, 15)) await run(abstract);
      return { first, memory: await peakMemory(browser) };
    });
    visits[side].push(visit);
  }
}
/** @type {(side: Side, key: "first" | "memory") => number} */
const median = (side, key) => visits[side].map((visit) => visit[key]).sort((a, b) => a - b)[2];
report("navigation to first labels", median("relaxed", "first"), median("peer", "first"));
report("peak memory", median("relaxed", "memory"), median("peer", "memory"), "MB");
host.close();
