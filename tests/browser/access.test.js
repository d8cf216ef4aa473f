// axe-core and the keyboard.
import assert from "node:assert/strict";
import test from "node:test";
import axe from "axe-core";
import { ABSTRACT, assertAgrees, setUp } from "./support.js";

const { open } = await setUp();
const SEARCH = "tests/fixtures/imports/ovid-embase.ris";
const OF_AI = "We propose a convolutional neural network for machine translation.";

for (const [colorScheme, width] of [["light", 1280], ["dark", 1280], ["light", 360]]) {
  test(`axe-core finds nothing in any view: ${colorScheme}, ${width} wide`, async () => {
    const [page, found] = [await open(), []];
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    await page.evaluate(axe.source);
    const check = async (view) => {
      const { violations } = await page.evaluate(() => window.axe.run());
      found.push(...violations.flatMap(({ id, nodes }) => nodes.map((node) => `${view}: ${id}: ${node.html.slice(0, 120)}`)));
    };
    const press = (name) => page.getByRole("button", { name }).first().click();
    await check("empty");
    await page.getByRole("switch").check();
    await assertAgrees(page, `${ABSTRACT} ${OF_AI} FUNDING: None.`);
    await page.locator("[data-entity]").first().waitFor();
    await check("in place");
    await press("By role");
    await check("by role");
    await press("A whole search");
    await check("no records");
    await page.locator("input[type=file]").setInputFiles(SEARCH);
    await page.locator(".table [data-role]").first().waitFor();
    await page.getByText("Export", { exact: true }).click();
    await check("table");
    await page.getByText("Export", { exact: true }).click();
    await page.locator(".table [role=rowheader]").first().click();
    await page.locator(".reader [data-sentence]").first().click();
    await check("reader");
    assert.deepEqual(found, []);
  });
}

test("an abstract is labelled, and a search is screened, corrected and exported, from the keyboard", async () => {
  const page = await open();
  const tabTo = async (target) => {
    await target.waitFor();
    for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
      assert.ok(presses < 80, `Tab never reaches ${target}`);
      await page.keyboard.press("Tab");
    }
  };
  const use = (target) => tabTo(target).then(() => page.keyboard.press("Enter"));
  const button = (name) => page.getByRole("button", { name }).first();
  await use(page.locator(".examples button").first());
  await use(button("By role"));
  await use(button("Copy"));
  await page.getByText("Copied").waitFor();

  const chooser = page.waitForEvent("filechooser");
  await tabTo(page.locator("input[type=file]"));
  await page.keyboard.press("Space");
  await (await chooser).setFiles(SEARCH);
  await page.locator(".table [data-role]").first().waitFor();
  await tabTo(page.locator(".table"));
  for (const key of ["i", "k", "Enter"]) await page.keyboard.press(key);
  await page.locator(".table .badge.include").waitFor();
  await use(page.locator(".reader [data-sentence]").first());
  await use(page.locator(".chooser").getByRole("button", { name: "Other" }));
  await page.locator(".reader .corrected[data-role=other]").waitFor();
  await page.keyboard.press("Escape");
  await use(page.getByText("Export", { exact: true }));
  const download = page.waitForEvent("download");
  await use(button("CSV"));
  assert.match((await download).suggestedFilename(), /\.csv$/);
});
