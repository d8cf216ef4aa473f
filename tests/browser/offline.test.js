// The service worker, and the policy that keeps text in the page.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import test from "node:test";
import { serve } from "../support/site.js";
import { ABSTRACT, assertAgrees, setUp, shown } from "./support.js";

const { browser, folder, tiny } = await setUp();

/** A host whose site can be replaced, and which can spoil its answers. `seen` has each request, whole. */
async function host(t) {
  const folders = { "/site/": "dist" };
  const server = { folders, seen: [], spoil: () => undefined };
  const { origin, close } = await serve(folders, (url, file, request) => {
    server.seen.push(`${request.method} ${url} ${JSON.stringify(request.headers)}`);
    return server.spoil(url, file);
  });
  t.after(close);
  const context = await browser.newContext();
  context.setDefaultTimeout(120_000);
  const visit = async () => {
    const page = await context.newPage();
    await page.goto(`${origin}/site/`);
    return Object.assign(page, { box: page.getByRole("textbox", { name: "Abstract" }) });
  };
  return Object.assign(server, { close, visit });
}

const kept = (page) =>
  page.evaluate(async () => (await (await caches.open("imrad /site/")).keys()).map(({ url }) => url.split("/site/")[1]));

async function until(condition) {
  for (const end = Date.now() + 120_000; !(await condition()); await new Promise((wake) => setTimeout(wake, 50))) {
    assert.ok(Date.now() < end, `${condition}`);
  }
}

const controlled = (page) => until(() => page.evaluate(() => navigator.serviceWorker.controller !== null));

async function openSearch(page) {
  await page.locator("input[type=file]").setInputFiles("tests/fixtures/imports/ovid-embase.ris");
  await page.locator(".table [data-role]").first().waitFor();
}

test("after one visit it works offline, with what was used", async (t) => {
  const site = await host(t);
  const first = await site.visit();
  await controlled(first);
  assert.ok(!(await kept(first)).some((url) => /entities|webgpu/.test(url)));
  await first.getByRole("switch").check();
  await until(async () => (await kept(first)).some((url) => url.includes("entities")));
  await first.close();

  site.close();
  const page = await site.visit();
  await assertAgrees(page, ABSTRACT);
  await page.getByRole("switch").check();
  await page.box.fill("We propose a convolutional neural network for machine translation.");
  await page.locator("[data-entity]").first().waitFor();
  await openSearch(page);
});

test("a new deployment shows at once, leaves an open tab its files, and then replaces the old one", async (t) => {
  const site = await host(t);
  const old = await site.visit();
  await controlled(old);
  const before = await kept(old);

  const next = path.join(folder, "next");
  cpSync("dist", next, { recursive: true });
  cpSync(tiny, path.join(next, "models/roles.safetensors"));
  const built = readFileSync("dist/index.html", "utf8").replace(/<meta http-equiv="Content-Security-Policy".*/, "<!-- policy -->");
  writeFileSync(path.join(next, "index.html"), built.replace(/\(\{"engines\/".*\}\)/, "({/* versions */})"));
  execFileSync("cargo", ["xtask", "finish-site"], { env: { ...process.env, TRUNK_STAGING_DIR: next }, stdio: "pipe" });
  site.folders["/site/"] = next;

  const page = await site.visit();
  await assertAgrees(page, ABSTRACT, tiny);
  const settled = async () => {
    const registration = await navigator.serviceWorker.ready;
    await registration.update();
    return !registration.installing && !registration.waiting;
  };
  await until(async () => (await page.evaluate(settled)) && (await kept(page)).length === before.length + 2);
  await page.reload();
  // Longer than the service worker waits before it tidies.
  await page.waitForTimeout(4000);
  await openSearch(old);
  assert.equal((await kept(page)).length, before.length + 2);

  await old.close();
  await page.reload();
  await until(async () => (await kept(page)).length === before.length);
  site.close();
  await page.reload();
  await page.locator(".table [data-role]").first().waitFor();
  await page.getByRole("button", { name: "One abstract" }).click();
  await assertAgrees(page, ABSTRACT, tiny);
});

test("a bad download is never kept, and a retry gets the good one", async (t) => {
  const site = await host(t);
  const page = await site.visit();
  await controlled(page);
  await page.box.fill("We propose a convolutional neural network for machine translation.");
  site.spoil = (url) => (url.includes("entities") ? "<!doctype html><p>Not found" : undefined);
  await page.getByRole("switch").check();
  await page.getByRole("alert").filter({ hasText: "a web page" }).waitFor();
  site.spoil = (url, file) => (url.includes("entities") ? file.subarray(0, 2 ** 21) : undefined);
  await page.getByRole("button", { name: "Try again" }).click();
  await page.getByRole("alert").filter({ hasText: "truncated" }).waitFor();
  assert.ok(!(await kept(page)).some((url) => url.includes("entities")));
  site.spoil = () => undefined;
  await page.getByRole("button", { name: "Try again" }).click();
  await page.locator("[data-entity]").first().waitFor();
});

test("no request carries any text, and neither the page nor a worker can reach another origin", async (t) => {
  const [site, other] = [await host(t), await serve({}, () => assert.fail("another origin was reached"))];
  t.after(other.close);
  const page = await site.visit();
  await page.getByRole("switch").check();
  await assertAgrees(page, ABSTRACT);
  await controlled(page);
  assert.equal((await shown(page)).length, 7);

  const reach = (url) => fetch(url, { mode: "no-cors" }).then(() => "reached", () => "refused");
  assert.equal(page.workers().length, 2);
  for (const place of [page, ...page.workers()]) assert.equal(await place.evaluate(reach, other.origin), "refused");

  await openSearch(page);
  await page.getByRole("searchbox").fill("private words");
  // Each request is for one of the site's files, by an address that was fixed before any text came.
  const files = readFileSync("dist/service-worker.js", "utf8");
  for (const [method, url, ...headers] of site.seen.map((request) => request.split(" "))) {
    const file = url.slice("/site/".length);
    assert.ok(method === "GET" && (["", "service-worker.js"].includes(file) || files.includes(`${file}"`)), url);
    assert.doesNotMatch(headers.join(" "), /private|earplugs|content-length|cookie/);
  }
});
