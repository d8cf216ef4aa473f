// One visit with an empty cache, in a browser that nothing drives: a driver pauses each new worker,
// and keeps a copy of each download in the tab.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { QUIET, serve } from "../tests/support/site.js";
import { address, folders, runner } from "./sides.js";

/**
 * The time from navigation to the first abstract's result, and the tab's peak memory after them all. Ours loads the shipped model.
 * @param {string} work
 * @param {import("./sides.js").Side} side
 * @param {import("./sides.js").Abstract[]} abstracts
 */
export async function visit(work, side, abstracts) {
  const [page, events] = [address(side, "shipped"), new EventTarget()];
  const script = `(async () => { const ends = [];
    for (const abstract of ${JSON.stringify(abstracts).replaceAll("<", "\\u003c")}) ends.push((await (${runner(side)})(abstract))[1]);
    fetch("/done?" + ends[0]); })();`;
  const host = await serve(folders(work), (url, file) => {
    if (url.startsWith("/done?")) events.dispatchEvent(new CustomEvent("done", { detail: Number(url.slice(6)) }));
    // A browser is busy for a moment after it starts.
    if (url === "/start") return `<meta http-equiv="refresh" content="2; url=${page}">`;
    // The page's policy lets in no inline script but its own.
    if (url.endsWith("/visit.js")) return script;
    if (url === page) return `${file}<script defer src="visit.js"></script>`;
  });
  const profile = mkdtempSync(path.join(tmpdir(), "imrad-"));
  const flags = ["--headless", `--user-data-dir=${profile}`, ...QUIET, ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])];
  const browser = spawn(process.env.CHROMIUM ?? "chromium", [...flags, `${host.origin}/start`], { stdio: "ignore" });
  try {
    const [{ detail: first }] = await once(events, "done", { signal: AbortSignal.timeout(120_000) });
    return { first, ...peakMemory(profile) };
  } finally {
    browser.kill();
    await once(browser, "exit");
    host.close();
    await rm(profile, { recursive: true, maxRetries: 10 });
  }
}

/**
 * The tab's peak resident memory in MB, with and without the browser's code, which all tabs share.
 * The tab is the largest renderer process, and its workers live in it.
 * @param {string} profile Part of the name of the browser's profile.
 */
export function peakMemory(profile) {
  /** @type {(id: string, file: string) => string} */
  const read = (id, file) => {
    try {
      return readFileSync(`/proc/${id}/${file}`, "utf8");
    } catch {
      return "";
    }
  };
  const renderers = readdirSync("/proc").filter((id) => [profile, "--type=renderer"].every((part) => read(id, "cmdline").includes(part)));
  const peaks = renderers.map((id) => {
    const [peak, code] = ["VmHWM:", "RssFile:"].map((key) => (parseInt(read(id, "status").split(key)[1]) * 1024) / 1e6);
    return { resident: peak, own: peak - code };
  });
  return peaks.reduce((a, b) => (a.resident > b.resident ? a : b));
}
