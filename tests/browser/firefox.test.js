// Playwright drives only its own build of Firefox, so the real one is driven by Puppeteer.
import assert from "node:assert/strict";
import test from "node:test";
import puppeteer from "puppeteer-core";
import { serve } from "../support/site.js";
import { imrad, shown } from "./support.js";

const TEXT = "We propose a convolutional neural network for machine translation. It improves the BLEU score by 2 points.";

test("Firefox labels, finds entities, and keeps the site and a search for a visit offline", async (t) => {
  const host = await serve({ "/": "dist" });
  t.after(host.close);
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: process.env.FIREFOX });
  t.after(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  const press = (text) => page.locator(`::-p-text(${text})`).click();
  const expected = JSON.parse(imrad(["label", "--format", "jsonl"], TEXT)).sentences.map(({ text, role }) => ({ text, role }));
  const label = async () => {
    await page.locator("textarea").fill(TEXT);
    await page.waitForSelector("::-p-xpath(//*[@data-role][contains(., 'points.')])");
    assert.deepEqual(await shown(page), expected);
  };

  await page.goto(host.origin);
  await label();
  await page.locator("[role=switch]").click();
  await page.waitForSelector("[data-entity]");
  await page.locator("[role=switch]").click();
  await (await page.$("input[type=file]")).uploadFile("tests/fixtures/imports/ovid-embase.ris");
  await page.waitForSelector(".table [data-role]");
  await page.evaluate(() => navigator.serviceWorker.ready.then(() => {}));
  await page.waitForSelector("::-p-text(Saved in this browser)");

  host.close();
  await page.reload();
  await page.waitForSelector(".table [data-role]");
  await press("One abstract");
  await label();
});
