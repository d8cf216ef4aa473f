// Times the built page and the peer's in Chromium. Prints a row of JSON for each measurement.
import { readFileSync } from "node:fs";
import { hideRelaxedSimd, launch, serve } from "../tests/support/site.js";
import { address, folders, runner } from "./sides.js";
import { visit } from "./visit.js";

/** @typedef {import("./sides.js").Side} Side */
/** @typedef {{ shape: string, length: string, abstracts: import("./sides.js").Abstract[] }} Case */

const [work, job] = process.argv.slice(2);
/** @type {Case[]} */
const cases = JSON.parse(readFileSync(job, "utf8"));

/** @type {(name: string, ours: number, peer: number, unit?: string) => void} */
const report = (name, ours, peer, unit = "ms") => console.log(JSON.stringify({ work: `Page: ${name}`, ours, peer, unit }));

const host = await serve(folders(work));
for (const { shape, length, abstracts } of cases) {
  const browser = await launch();
  const sides = [];
  for (const side of /** @type {Side[]} */ (["relaxed", "plain", "peer"])) {
    const page = await browser.newPage();
    if (side === "plain") await page.addInitScript(hideRelaxedSimd);
    await page.goto(host.origin + address(side, shape));
    for (const abstract of abstracts.slice(-3)) await page.evaluate(runner(side), abstract);
    sides.push({ side, page, total: 0 });
  }
  for (const abstract of abstracts) {
    for (const turn of sides) {
      // A page draws after it has answered, and that must not slow the next side.
      await turn.page.waitForTimeout(60);
      const [started, ended] = await turn.page.evaluate(runner(turn.side), abstract);
      turn.total += ended - started;
    }
  }
  await browser.close();
  const [relaxed, plain, peer] = sides.map(({ total }) => total / abstracts.length);
  const name = shape === "MiniLM" ? length : `${length}, ${shape}`;
  report(`${name}, relaxed SIMD`, relaxed, peer);
  report(`${name}, plain SIMD`, plain, peer);
}
host.close();

/** @type {Record<string, Awaited<ReturnType<typeof visit>>[]>} */
const visits = { relaxed: [], peer: [] };
for (let turn = 0; turn < 9; turn++) {
  for (const side of /** @type {Side[]} */ (["relaxed", "peer"])) {
    visits[side].push(await visit(work, side, cases[0].abstracts.slice(turn, turn + 10)));
  }
}
/** @type {(key: "first" | "resident" | "own") => [number, number]} */
const medians = (key) => {
  const [ours, peer] = [visits.relaxed, visits.peer].map((side) => side.map((one) => one[key]).sort((a, b) => a - b)[4]);
  return [ours, peer];
};
report("navigation to first labels", ...medians("first"));
report("peak memory, the tab's own", ...medians("own"), "MB");
report("peak memory, with the browser's shared code", ...medians("resident"), "MB");
