// How to open our page and the peer's, and how to give each an abstract.

/** @typedef {{ text: string, windows: number[][] }} Abstract */
/** @typedef {"relaxed" | "plain" | "peer"} Side */

/** @param {string} work The folder that holds each shape's models. */
export const folders = (work) => ({
  "/site/": "dist",
  "/work/": work,
  "/bench/": "bench",
  "/ort/": "node_modules/onnxruntime-web/dist",
});

/** @type {(side: Side, shape: string) => string} */
export const address = (side, shape) => {
  if (side === "peer") return `/bench/peer.html?model=/work/${shape === "shipped" ? "MiniLM" : shape}/int8.onnx`;
  return `/site/?engine=cpu${shape === "shipped" ? "" : `&model=/work/${shape}/int8.safetensors`}`;
};

/**
 * What to call in a side's page. It gives the page's clock before an abstract, and once that is done.
 * @type {(side: Side) => (abstract: Abstract) => Promise<[number, number]>}
 */
export const runner = (side) => (side === "peer" ? encode : paste);

/** @type {ReturnType<typeof runner>} */
const paste = async ({ text }) => {
  /** @param {() => unknown} test */
  const until = (test) =>
    new Promise((done) => {
      const observer = new MutationObserver(() => test() && done(observer.disconnect()));
      if (test()) done(undefined);
      else observer.observe(document, { subtree: true, childList: true, characterData: true });
    });
  await until(() => document.querySelector("textarea"));
  const box = /** @type {HTMLTextAreaElement} */ (document.querySelector("textarea"));
  const started = performance.now();
  box.value = text;
  box.dispatchEvent(new Event("input", { bubbles: true }));
  await until(() => {
    const shown = [...document.querySelectorAll("[data-role]")].map((span) => span.textContent);
    return shown.length > 0 && shown.every((sentence) => text.includes(sentence));
  });
  return [started, performance.now()];
};

/** @type {ReturnType<typeof runner>} */
const encode = async ({ windows }) => {
  const peer = await import("./peer.js");
  const started = performance.now();
  await peer.encode(windows);
  return [started, performance.now()];
};
