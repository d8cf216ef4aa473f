import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, afterEach } from "node:test";
import { launch, serve } from "../support/site.js";

export const ABSTRACT = readFileSync("tests/fixtures/abstract.txt", "utf8");

export const imrad = (args, input) => execFileSync(process.env.IMRAD, args, { input, encoding: "utf8", stdio: "pipe" });

/** The built site under a sub-path, with a tiny model at /own/tiny.safetensors. `open` lets no service worker in. */
export async function setUp(options) {
  const folder = mkdtempSync(path.join(tmpdir(), "imrad-"));
  const [run, tiny] = ["run", "tiny.safetensors"].map((name) => path.join(folder, name));
  const data = ["--encoder", "tests/fixtures/tiny-electra", "--train", "tests/fixtures/labelled.txt"];
  imrad(["train", ...data, "--epochs", "8", "--device", "cpu", "--out", run]);
  imrad(["quantize", run, "-o", tiny]);

  const [host, browser] = await Promise.all([serve({ "/some/path/": "dist", "/own/": folder }), launch(options)]);
  afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
  after(async () => {
    await browser.close();
    host.close();
    rmSync(folder, { recursive: true });
  });

  /** `prepare` gets the browser context before the page loads. */
  async function open(query = "", prepare = () => {}) {
    const context = await browser.newContext({ serviceWorkers: "block", permissions: ["clipboard-read", "clipboard-write"] });
    context.setDefaultTimeout(180_000);
    const requests = [];
    context.on("request", (request) => request.url().startsWith("blob:") || requests.push(request.url().replace(host.origin, "").replace(/\?v=\w+$/, "")));
    await prepare(context);
    const page = await context.newPage();
    await page.goto(`${host.origin}/some/path/${query}`);
    return Object.assign(page, { requested: requests, box: page.getByRole("textbox", { name: "Abstract" }) });
  }
  return { browser, open, tiny, folder };
}

/** Runs `script` in each worker before its module starts. */
export const inWorkers = (script) => (context) =>
  context.route("**/engines/worker.js*", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: `(${script})();\n${await response.text()}` });
  });

export const shown = (page) =>
  page.$$eval("[data-role]", (spans) => spans.map((span) => ({ text: span.textContent, role: span.dataset.role })));

export const engine = (page) => page.locator("[data-engine]").getAttribute("data-engine");

/** Pastes `text`, and checks that the page comes to show what `imrad label` gives. */
export async function assertAgrees(page, text, model) {
  const { sentences } = JSON.parse(imrad(["label", "--format", "jsonl", ...(model ? ["--model", model] : [])], text));
  await page.box.fill(text);
  await page.waitForFunction(
    (texts) => [...document.querySelectorAll("[data-role]")].map((span) => span.textContent).join() === texts,
    sentences.map((sentence) => sentence.text).join(),
  );
  assert.deepEqual(await shown(page), sentences.map(({ text, role }) => ({ text, role })));
  const sure = await page.$$eval("[data-role]", (spans) => spans.map((span) => parseInt(span.title.match(/\d+/) ?? 100)));
  sentences.forEach(({ confidence }, index) => assert.ok(Math.abs(sure[index] - 100 * confidence) < 6, `${sure[index]}, ${confidence}`));
  return sentences;
}
