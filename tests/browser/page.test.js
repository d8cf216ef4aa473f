import assert from "node:assert/strict";
import { readFileSync, readdirSync, statSync } from "node:fs";
import test from "node:test";
import { hideRelaxedSimd } from "../support/site.js";
import { ABSTRACT, assertAgrees, engine, setUp, shown } from "./support.js";

const { open, tiny } = await setUp();
const engineFiles = (page) => page.requested.filter((url) => /engines\/.*wasm/.test(url)).map((url) => url.split("/").pop());

test("the CPU engine agrees with the command line, and nothing leaves the site", async () => {
  const page = await open();
  await assertAgrees(page, ABSTRACT);
  assert.equal(await engine(page), "cpu");
  assert.deepEqual(engineFiles(page), ["cpu-relaxed_bg.wasm"]);
  const before = page.requested.length;
  await assertAgrees(page, "😀 AIM: To <b>test</b> it.\nMETHODS: We ran a small tri-\nal. RESULTS: It <img src=x> worked.");
  assert.equal(await page.locator("main b, main img").count(), 0);
  assert.equal(page.requested.length, before);
  assert.ok(page.requested.every((url) => url.startsWith("/some/path/")), page.requested.join());
});

test("so does the engine for browsers without relaxed SIMD", async () => {
  const page = await open("", (context) => context.addInitScript(hideRelaxedSimd));
  await assertAgrees(page, ABSTRACT);
  assert.deepEqual(engineFiles(page), ["cpu_bg.wasm"]);
});

test("typing relabels, and the last keystroke wins", async () => {
  const page = await open();
  await assertAgrees(page, ABSTRACT);
  await page.box.pressSequentially("More trials are needed.");
  await page.locator("[data-role]", { hasText: "More trials are needed." }).waitFor();
  assert.equal((await shown(page)).length, 8);
  await page.getByRole("button", { name: "Clear" }).click();
  await page.getByText("There is no text yet").waitFor();
  assert.deepEqual(await shown(page), []);
});

test("the page answers while the engine works on a very long text", async () => {
  const page = await open();
  await assertAgrees(page, ABSTRACT);
  await page.box.fill(ABSTRACT.repeat(150));
  await page.getByRole("button", { name: "By role" }).click();
  await page.locator(".grouped").waitFor();
  assert.equal((await shown(page)).length, 7);
  await page.waitForFunction(() => document.querySelectorAll("[data-role]").length === 7 * 150);
});

test("every example is labelled, with role names in words", async () => {
  const page = await open();
  for (const button of await page.locator(".examples button").all()) {
    await button.click();
    const sentences = await assertAgrees(page, await page.box.inputValue());
    const names = (await page.locator(".row h2").allTextContents()).map((name) => name.toLowerCase());
    assert.deepEqual(new Set(names), new Set(sentences.map((sentence) => sentence.role)));
    assert.ok(names.length >= 4);
  }
});

test("the regrouped view has each sentence once, and one click copies it", async () => {
  const page = await open();
  await assertAgrees(page, "RESULTS: Pain fell. METHODS: We ran a ran-\ndomised trial. RESULTS: Sleep rose.");
  await page.getByRole("button", { name: "By role" }).click();
  assert.deepEqual((await shown(page)).map(({ text }) => text), ["We ran a randomised trial.", "Pain fell.", "Sleep rose."]);
  await page.getByRole("button", { name: "Copy" }).click();
  await page.getByText("Copied").waitFor();
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(copied, "Methods: We ran a randomised trial.\n\nResults: Pain fell. Sleep rose.");
});

test("another checkpoint loads by path, and its doubts show", async () => {
  const page = await open("?model=/own/tiny.safetensors");
  const sentences = await assertAgrees(page, ABSTRACT, tiny);
  const doubtful = sentences.filter(({ confidence }) => confidence < 0.7).map(({ text }) => text);
  assert.ok(doubtful.length > 0);
  assert.deepEqual(await page.locator("[data-role].doubtful").allTextContents(), doubtful);
  assert.ok(!page.requested.some((url) => url.includes("roles.safetensors")));
});

test("foreign text gets a message and no roles", async () => {
  const page = await open();
  await page.box.fill("Nous avons évalué l'effet de la marche sur la pression artérielle des personnes âgées.");
  await page.getByRole("status").filter({ hasText: "English" }).waitFor();
  assert.deepEqual(await shown(page), []);
});

test("a bad download says what is wrong, and can be tried again with the text kept", async () => {
  const good = readFileSync(tiny);
  for (const [answer, message] of [
    [{ body: good.subarray(0, good.length - 9) }, "truncated"],
    [{ body: Buffer.concat([good.subarray(0, -4), Buffer.from("oops")]) }, "damaged"],
    [{ body: "<!doctype html><p>Not found" }, "a web page"],
    [{ status: 404 }, "404"],
  ]) {
    const page = await open("", (context) => context.route("**/roles.safetensors*", (route) => route.fulfill(answer)));
    await page.box.fill(ABSTRACT);
    await page.getByRole("alert").filter({ hasText: message }).waitFor();
    assert.deepEqual(await shown(page), []);
    await page.context().route("**/roles.safetensors*", (route) => route.fulfill({ body: good }));
    await page.getByRole("button", { name: "Try again" }).click();
    await page.locator("[data-role]").nth(6).waitFor();
  }
});

test("an engine that does not load is reported", async () => {
  const page = await open("", (context) => context.route("**/engines/*.wasm*", (route) => route.fulfill({ status: 404 })));
  assert.match(await page.getByRole("alert").textContent(), /the engine stopped/);
});

test("a checkpoint from another origin is refused", async () => {
  const page = await open("?model=//localhost/tiny.safetensors");
  assert.match(await page.getByRole("alert").textContent(), /a path on this site/);
  assert.ok(!page.requested.some((url) => url.endsWith("tiny.safetensors") && !url.includes("?")));
});

test("the download shows its progress", async () => {
  const page = await open("", (context) =>
    context.addInitScript(() => {
      window.shares = new Set();
      const note = () => window.shares.add(document.querySelector("progress")?.value);
      new MutationObserver(note).observe(document, { subtree: true, childList: true, attributes: true });
    }),
  );
  await assertAgrees(page, ABSTRACT);
  assert.ok(await page.evaluate(() => [...window.shares].some((share) => share >= 0 && share < 100)));
});

test("without WebGPU, asking for it gives the CPU and says so", async () => {
  const page = await open("?engine=webgpu", (context) => context.addInitScript(() => delete Navigator.prototype.gpu));
  await assertAgrees(page, ABSTRACT);
  assert.equal(await engine(page), "cpu");
  assert.match(await page.getByRole("status").textContent(), /WebGPU is not in use/);
});

test("a phone does not scroll sideways", async () => {
  const page = await open();
  await page.setViewportSize({ width: 340, height: 700 });
  await assertAgrees(page, `${ABSTRACT} The data are at https://example.org/${"a".repeat(90)}.`);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 340);
});

test("no file of the site is over 25 MiB", () => {
  const sizes = readdirSync("dist", { recursive: true }).map((file) => statSync(`dist/${file}`).size);
  assert.ok(sizes.length > 5 && Math.max(...sizes) <= 25 * 2 ** 20);
});
