import assert from "node:assert/strict";
import test from "node:test";
import { assertAgrees, imrad, setUp } from "./support.js";

const { open } = await setUp();
const TEXT = "We propose a convolutional neural network for machine translation. It raises the BLEU score on the WMT corpus.";
const underlined = (page) => page.$$eval("[data-role] [data-entity]", (spans) => spans.map((span) => [span.textContent, span.dataset.entity]));

test("the switch fetches the model and underlines what the command line finds", async () => {
  const page = await open();
  const entities = page.getByRole("switch", { name: /Entities.*AI/ });
  await assertAgrees(page, TEXT);
  assert.ok(!page.requested.some((url) => url.includes("entities")));
  await entities.check();
  await page.locator("[data-entity]").first().waitFor();
  const expected = JSON.parse(imrad(["label", "--entities", "--format", "jsonl"], TEXT)).entities;
  assert.ok(expected.length >= 3);
  assert.deepEqual(await underlined(page), expected.map(({ text, type }) => [text, type]));
  await assertAgrees(page, TEXT);
  await page.getByRole("button", { name: "By role" }).click();
  await assertAgrees(page, TEXT);
  await entities.uncheck();
  await page.locator("[data-entity]").first().waitFor({ state: "detached" });
});

test("a model of entities that does not arrive leaves the roles, and can be tried again", async () => {
  const page = await open("", (context) => context.route("**/entities.safetensors*", (route) => route.fulfill({ status: 404 })));
  await page.getByRole("switch", { name: "Entities" }).check();
  await page.getByRole("alert").filter({ hasText: "404" }).waitFor();
  await assertAgrees(page, TEXT);
  await page.context().unrouteAll();
  await page.getByRole("button", { name: "Try again" }).click();
  await page.locator("[data-entity]").first().waitFor();
});

test("in a search, the commonest entities filter the records and go into the export", async () => {
  const page = await open();
  const abstracts = [TEXT, "We apply hidden Markov models to speech recognition.", "We use beam search for machine translation."];
  const buffer = Buffer.from(abstracts.map((abstract) => JSON.stringify({ abstract })).join("\n"));
  await page.getByLabel("Choose files").setInputFiles({ name: "ai.jsonl", mimeType: "text/plain", buffer });
  await page.getByText("3 labelled").waitFor();
  await page.getByRole("switch", { name: "Entities" }).check();
  await page.getByRole("group", { name: "Task" }).getByRole("button", { name: "machine translation 2" }).click();
  await page.locator("output", { hasText: "2 records" }).waitFor();
  await page.getByText("Export", { exact: true }).click();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("group", { name: "shown" }).getByText("CSV").click()]);
  const [header, ...rows] = (await (await download.createReadStream()).toArray()).join("").trim().split("\r\n");
  const task = header.split(",").findIndex((name) => name.endsWith("Task"));
  assert.equal(rows.length, 2);
  assert.equal(rows[1].split(",")[task], "machine translation");
});
