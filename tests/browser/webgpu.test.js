// WebGPU on the software adapter. It is slow, so most of these use the tiny model.
import assert from "node:assert/strict";
import test from "node:test";
import { ABSTRACT, assertAgrees, engine, inWorkers, setUp } from "./support.js";

const { open, tiny } = await setUp({ webgpu: true });
const TINY = "?model=/own/tiny.safetensors";
const SHORT = "We randomised 60 nurses. Pain fell by 20%.";
const gpuWorker = async (page) => {
  for (const worker of page.workers()) if (await worker.evaluate(() => self.name === "webgpu")) return worker;
};

/** Passes the software adapter off as hardware, and makes one engine look a minute slower at each label. */
const withSlow = (slow) => async (context) => {
  await context.addInitScript(() => (navigator.gpu.requestAdapter = async () => ({ info: { architecture: "silicon" } })));
  await inWorkers(`() => { let now = 0; if (self.name.startsWith("${slow}")) performance.now = () => (now += 60_000); }`)(context);
};

test("the shipped model on WebGPU agrees with the command line", async () => {
  const page = await open("?engine=webgpu");
  await assertAgrees(page, ABSTRACT);
  assert.equal(await engine(page), "webgpu");
});

test("a new abstract costs one read-back, a fixed number of dispatches and no new shader", async () => {
  const page = await open(
    `${TINY}&engine=webgpu`,
    inWorkers(() => {
      self.calls = {};
      for (const [type, name] of [
        [GPUDevice, "createShaderModule"],
        [GPUComputePassEncoder, "dispatchWorkgroups"],
        [GPUBuffer, "mapAsync"],
      ]) {
        const original = type.prototype[name];
        type.prototype[name] = function (...values) {
          self.calls[name] = (self.calls[name] ?? 0) + 1;
          return original.apply(this, values);
        };
      }
    }),
  );
  await page.getByText("There is no text yet").waitFor();
  for (const text of [SHORT, "Yes.", ABSTRACT.slice(0, 300)]) {
    await (await gpuWorker(page)).evaluate(() => (self.calls = {}));
    await assertAgrees(page, text, tiny);
    // One for the embeddings, one for their projection, seven for each layer and one to pool.
    assert.deepEqual(await (await gpuWorker(page)).evaluate(() => self.calls), { dispatchWorkgroups: 17, mapAsync: 1 });
  }
});

test("a software adapter is never picked, or fetched for", async () => {
  const page = await open(TINY);
  await assertAgrees(page, SHORT, tiny);
  await page.evaluate(() => navigator.gpu.requestAdapter());
  await assertAgrees(page, ABSTRACT, tiny);
  assert.equal(await engine(page), "cpu");
  assert.ok(!page.requested.some((url) => url.includes("webgpu")));
});

test("hardware that is faster takes over, after the CPU's first labels", async () => {
  const page = await open(TINY, withSlow("cpu"));
  await page.getByText("There is no text yet").waitFor();
  assert.ok(!page.requested.some((url) => url.includes("webgpu")));
  await assertAgrees(page, SHORT, tiny);
  for (let turn = 0; turn < 300 && (await engine(page)) === "cpu"; turn++) {
    await page.waitForTimeout(200);
    await page.box.fill(SHORT + " ".repeat(turn % 2));
  }
  await assertAgrees(page, ABSTRACT, tiny);
  assert.equal(await engine(page), "webgpu");
});

test("hardware that is slower is let go", async () => {
  const page = await open(TINY, withSlow("webgpu"));
  await page.getByText("There is no text yet").waitFor();
  const closed = page.waitForEvent("worker").then((worker) => new Promise((done) => worker.on("close", done)));
  await assertAgrees(page, SHORT, tiny);
  await closed;
  await assertAgrees(page, ABSTRACT, tiny);
  assert.equal(await engine(page), "cpu");
});

test("a GPU that gives wrong answers is not trusted", async () => {
  const page = await open(`${TINY}&engine=webgpu`, inWorkers(() => (GPUComputePassEncoder.prototype.dispatchWorkgroups = () => {})));
  await assertAgrees(page, ABSTRACT, tiny);
  assert.equal(await engine(page), "cpu");
  assert.match(await page.getByRole("status").textContent(), /wrong answer/);
});

test("a lost device falls back to the CPU with no work lost", async () => {
  const page = await open(
    `${TINY}&engine=webgpu`,
    inWorkers(() => {
      const original = GPUAdapter.prototype.requestDevice;
      GPUAdapter.prototype.requestDevice = async function (...values) {
        return (self.device = await original.apply(this, values));
      };
    }),
  );
  await assertAgrees(page, SHORT, tiny);
  assert.equal(await engine(page), "webgpu");
  await (await gpuWorker(page)).evaluate(() => self.device.destroy());
  await assertAgrees(page, ABSTRACT, tiny);
  assert.equal(await engine(page), "cpu");
});

test("a whole search is labelled on WebGPU if that is asked for", async () => {
  const page = await open(`${TINY}&engine=webgpu`);
  await page.getByLabel("Choose files").setInputFiles("tests/fixtures/imports/scopus.csv");
  await page.locator(".record [data-role]").first().waitFor();
  assert.ok(!page.requested.some((url) => url.includes("cpu_bg")));
  assert.equal(page.requested.filter((url) => url.includes("webgpu_bg")).length, 2);
});

test("entities on WebGPU pass the check", async () => {
  const page = await open(`${TINY}&engine=webgpu`);
  await page.getByRole("switch", { name: "Entities" }).check();
  await page.box.fill("We use a neural network for machine translation.");
  await page.locator("[data-entity=Task]", { hasText: "machine translation" }).waitFor();
  assert.equal(page.requested.filter((url) => url.endsWith("entities.safetensors")).length, 1);
});
