// Starts the CPU engine at once, while the page's own code is still on its way.
{
  /** The build fills in a version for each model, and one for all of `engines/`. */
  const VERSIONS = /** @type {Record<string, string>} */ ({/* versions */});

  /** The whole address of a path. One of our own files gets its version, so that no cache mixes two deployments. */
  const addressOf = (/** @type {string} */ path) => {
    const version = VERSIONS[path.startsWith("engines/") ? "engines/" : path];
    return Object.assign(document.createElement("a"), { href: version ? `${path}?v=${version}` : path }).href;
  };

  // A module whose one function applies `i32x4.relaxed_dot_i8x16_i7x16_add_s` to a local.
  const probe = atob("AGFzbQEAAAABBQFgAAF7AwIBAAoPAQ0BAXsgACAAIAD9kwIL");
  const relaxed = WebAssembly.validate(Uint8Array.from(probe, (byte) => byte.charCodeAt(0)));

  /** @param {string} engine */
  const start = (engine, model = "") => {
    const [name, script] = [engine === "cpu" && relaxed ? "cpu-relaxed" : engine, addressOf("engines/worker.js")];
    // A worker from a blob is bound by the page's content security policy. One from an address would be bound by none.
    const code = `self.launch = ${JSON.stringify({ script, model })}; importScripts(launch.script);`;
    const url = URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
    return new Worker(url, { name });
  };

  /** @type {Worker | undefined} */
  let early;
  /** @param {string} engine */
  const takeWorker = (engine) => {
    const ready = engine === "cpu" && early;
    if (ready) early = undefined;
    return ready || start(engine);
  };

  /** Has the site kept for use offline, with the model at this address. A browser that will not is no worse off. */
  const keepOffline = (/** @type {string} */ model) =>
    navigator.serviceWorker
      ?.register("service-worker.js")
      .then(() => navigator.serviceWorker.ready)
      .then(({ active }) => active?.postMessage(model))
      .catch(() => {});
  Object.assign(window, { addressOf, takeWorker, keepOffline });

  const asked = new URLSearchParams(location.search);
  const model = addressOf(asked.get("model") ?? "models/roles.safetensors");
  early = start("cpu", model.startsWith(`${location.origin}/`) && asked.get("engine") !== "webgpu" ? model : "");
  // The page would not hear of this failure, so it gets a new worker and sees that one fail.
  early.onerror = () => (early = undefined);
}
