// A whole literature search in the page.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import test from "node:test";
import { ABSTRACT, imrad, inWorkers, setUp } from "./support.js";

const { open, folder } = await setUp();
const IMPORTS = "tests/fixtures/imports";
const TITLE = "<img src=x onerror=alert(1)> & <script>alert(1)</script>";
const RECORDS = [
  { title: "Yoga", doi: "10.1000/yoga", abstract: "METHODS: We randomised 80 adults. RESULTS: Pain fell. Sleep rose." },
  { title: TITLE, pmid: "31001", abstract: "METHODS: We randomized 9 mice. RESULTS: Weight rose." },
  { title: "A letter", abstract: null },
  { title: "Yoga again", doi: "10.1000/YOGA", abstract: ABSTRACT },
];
const lines = (records) => records.map((record) => JSON.stringify(record)).join("\n");
const add = (page, text, name = "search.jsonl") =>
  page.locator("input[type=file]").setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
const titles = (page) => page.locator(".record b").allTextContents();
const marks = (page) => page.$$eval(".record", (rows) => rows.map((row) => row.dataset.mark ?? ""));

async function openSearch(prepare) {
  const page = await open("", prepare);
  await add(page, lines(RECORDS));
  await page.getByText("3 labelled").waitFor();
  return page;
}

async function exported(page, format, group = "All") {
  await page.getByText("Export", { exact: true }).click();
  const button = page.getByRole("group", { name: group }).getByText(format, { exact: true });
  const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
  return readFileSync(await download.path(), "utf8");
}

test("files of every format make one table, which exports as the command line does", async () => {
  const files = Object.keys(JSON.parse(readFileSync(`${IMPORTS}/expected.json`))).concat("workbook.xlsx").map((name) => `${IMPORTS}/${name}`);
  const expected = imrad(["label", "--format", "jsonl", ...files]).trim().split("\n").map((line) => JSON.parse(line));
  const page = await open();
  assert.ok(!page.requested.some((url) => url.includes("library")));
  await page.getByLabel("Choose files").setInputFiles(files);
  await page.getByText(`${expected.length} records read · ${expected.filter((record) => !record.warning).length} labelled`).waitFor();
  const ours = (await exported(page, "JSONL")).trim().split("\n").map((line) => JSON.parse(line));
  // Two engines may differ on a sentence that is a toss-up.
  const steady = (record) => ({ ...record, sentences: record.sentences.map(({ start, end, source }) => [start, end, source]) });
  assert.deepEqual(ours.map(steady), expected.map(steady));
  assert.ok(page.requested.every((url) => url.startsWith("/some/path/")), page.requested.join());
});

test("a dropped file is read, and its bad record and a bad file are named", async () => {
  const page = await open();
  const dataTransfer = await page.evaluateHandle((text) => {
    const data = new DataTransfer();
    data.items.add(new File([text], "search.jsonl"));
    data.items.add(new File(["%PDF-1.7\n"], "paper.pdf"));
    return data;
  }, `${lines(RECORDS)}\n{oops`);
  await page.box.dispatchEvent("drop", { dataTransfer });
  await page.getByText("4 records read · 3 labelled · 1 with no abstract · 1 duplicate · 1 unreadable").click();
  await page.getByText("line 5:").waitFor();
  assert.match(await page.getByRole("alert").textContent(), /paper.pdf was not read/);
});

test("the page asks which column holds the abstracts", async () => {
  const page = await open();
  await add(page, "title,abstract (fr),abstract (en)\nA,On a couru.,We ran a trial.\n", "two.csv");
  await page.getByRole("button", { name: "abstract (en)" }).click();
  await page.locator("[data-role]", { hasText: "We ran a trial." }).waitFor();
});

test("a search within a role counts, highlights and exports its matches, and columns can be hidden", async () => {
  const page = await openSearch();
  await page.getByRole("searchbox").fill("methods:randomi* -methods:mice -again");
  await page.getByText("1 match in 1 record").waitFor();
  assert.deepEqual([await titles(page), await page.locator("mark").allTextContents()], [["Yoga"], ["randomised"]]);
  assert.equal((await exported(page, "RIS", "shown")).match(/^ER {2}-/gm).length, 1);
  await page.getByRole("checkbox", { name: "Results" }).uncheck();
  assert.deepEqual(await page.locator("[data-role]").allTextContents(), ["We randomised 80 adults."]);
});

test("markup in a title stays text, in the page and in its HTML export", async () => {
  const page = await openSearch();
  assert.equal((await titles(page))[1], TITLE);
  await page.getByText(TITLE).click();
  assert.equal(await page.getByRole("link", { name: "PubMed" }).getAttribute("href"), "https://pubmed.ncbi.nlm.nih.gov/31001/");
  assert.equal(await page.locator("main img, main script").count(), 0);
  await page.setContent(await exported(page, "HTML"));
  await page.getByText(TITLE).waitFor();
  assert.equal(await page.locator("img").count(), 0);
});

test("marks and corrections outlive a reload, filter, export and train, until they are deleted", async () => {
  const page = await openSearch();
  await page.keyboard.type("iem");
  await page.getByText("Sleep rose.").click();
  await page.getByRole("group", { name: "Role of this sentence" }).getByRole("button", { name: "Conclusions" }).click();
  await page.locator(".reader [data-role=conclusions]").waitFor();
  assert.equal(await page.locator("[data-role]", { hasText: "Sleep rose." }).count(), 1);
  await page.getByText("Saved in this browser").waitFor();
  await page.context().route("**/*.safetensors*", (route) => route.abort());
  await page.reload();
  await page.locator("[data-role=conclusions]", { hasText: "Sleep rose." }).waitFor();
  assert.deepEqual(await marks(page), ["include", "exclude", "maybe", ""]);

  const file = await exported(page, "JSONL");
  const { sentences, imrad_mark } = JSON.parse(file.split("\n")[0]);
  assert.deepEqual([sentences[2].role, sentences[2].source, imrad_mark], ["conclusions", "user", "include"]);
  writeFileSync(path.join(folder, "export.jsonl"), file);
  imrad(["train", "--encoder", "tests/fixtures/tiny-electra", "--train", path.join(folder, "export.jsonl"), "--device", "cpu", "--out", path.join(folder, "again")]);
  await page.getByLabel("Show").selectOption("Maybe (1)");
  await page.locator("output", { hasText: "1 record" }).waitFor();
  assert.deepEqual(await titles(page), ["A letter"]);

  page.once("dialog", (dialog) => dialog.accept());
  await page.getByRole("button", { name: "Delete all" }).click();
  await page.box.waitFor();
  assert.deepEqual(await page.evaluate(async () => [await indexedDB.databases(), localStorage.length]), [[], 0]);
});

test("work that was saved in format 1 opens whole, and keeps what is then changed", async () => {
  const page = await open();
  const values = readFileSync("tests/fixtures/saved-work-1.tsv", "utf8").trim().split("\n").map((line) => line.split("\t"));
  await page.evaluate((values) => {
    const request = indexedDB.open("imrad /some/path/", 1);
    request.onupgradeneeded = () => {
      const stores = Object.fromEntries(["catalogue", "records", "notes"].map((name) => [name, request.result.createObjectStore(name)]));
      for (const [name, key, json] of values) stores[name].put(new TextEncoder().encode(json), Number(key));
    };
    return new Promise((done) => (request.onsuccess = () => done(request.result.close())));
  }, values);
  await page.reload();
  await page.locator("[data-role=methods]", { hasText: "Weight rose." }).waitFor();
  assert.deepEqual(await marks(page), ["include", "", "", ""]);
  await page.keyboard.type("em");
  await page.locator(".record[data-mark=maybe]").waitFor();
  await page.getByText("Saved in this browser").waitFor();
  await page.reload();
  await page.locator("[data-role=methods]", { hasText: "Weight rose." }).waitFor();
  assert.deepEqual(await marks(page), ["exclude", "maybe", "", ""]);
});

test("labelling starts with what is in sight, and can be cancelled and resumed", async () => {
  const page = await open();
  await add(page, lines(Array.from({ length: 5000 }, (_, index) => ({ title: `Trial ${index + 1}`, abstract: ABSTRACT }))));
  await page.getByRole("table").evaluate((table) => table.scrollTo(0, table.scrollHeight));
  await page.locator(".record", { hasText: "Trial 5000" }).locator("[data-role]").first().waitFor();
  assert.ok((await page.locator(".record").count()) < 20);
  await page.getByText(/About \d+ (s|min) left/).waitFor();
  await page.getByRole("button", { name: "Cancel" }).click();
  await page.getByText("Cancelled").waitFor();
  await page.reload();
  const labelled = async () => Number((await page.locator(".account summary").textContent()).match(/([\d,]+) labelled/)[1].replace(",", ""));
  const before = await labelled();
  assert.ok(before > 0 && before < 2500, `${before}`);
  await page.getByRole("button", { name: "Resume" }).click();
  await page.getByText(/left/).waitFor();
  assert.ok((await labelled()) > before);
});

for (const [name, script] of [
  ["blocked", () => (IDBFactory.prototype.open = () => { throw new DOMException("", "SecurityError"); })],
  ["full", () => (IDBTransaction.prototype.commit = IDBTransaction.prototype.abort)],
]) {
  test(`with storage ${name}, the page says so and still exports`, async () => {
    const page = await openSearch(inWorkers(script));
    await page.getByRole("alert").filter({ hasText: "full or blocked" }).waitFor();
    await page.keyboard.press("i");
    assert.match(await exported(page, "CSV"), /Pain fell.*include|include.*Pain fell/s);
  });
}

test("a second tab does not save over the first", async () => {
  const first = await openSearch();
  await first.getByText("Saved in this browser").waitFor();
  const second = await first.context().newPage();
  await second.goto(first.url());
  await second.getByRole("alert").filter({ hasText: "another tab" }).waitFor();
  await add(second, lines(RECORDS.slice(0, 1)));
  await second.getByText("1 labelled").waitFor();
  await first.reload();
  await first.getByText("4 records read · 3 labelled").waitFor();
});

test("a phone scrolls the table, and not the page", async () => {
  const page = await openSearch();
  await page.setViewportSize({ width: 340, height: 700 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 340);
});
