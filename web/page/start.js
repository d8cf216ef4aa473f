// Starts the CPU engine at once, while the page's own code is still on its way.
{
  // A module whose one function applies `i32x4.relaxed_dot_i8x16_i7x16_add_s` to a local.
  const probe = atob("AGFzbQEAAAABBQFgAAF7AwIBAAoPAQ0BAXsgACAAIAD9kwIL");
  const relaxed = WebAssembly.validate(Uint8Array.from(probe, (byte) => byte.charCodeAt(0)));

  /** @param {string} engine */
  const start = (engine, model = "") =>
    new Worker(`engines/worker.js#${encodeURIComponent(model)}`, { name: engine === "cpu" && relaxed ? "cpu-relaxed" : engine });

  /** @type {Worker | undefined} */
  let early;
  /** @param {string} engine */
  const takeWorker = (engine) => {
    const ready = engine === "cpu" && early;
    if (ready) early = undefined;
    return ready || start(engine);
  };
  Object.assign(window, { takeWorker });

  const asked = new URLSearchParams(location.search);
  const model = Object.assign(document.createElement("a"), { href: asked.get("model") ?? "models/roles.safetensors" });
  early = start("cpu", model.origin === location.origin && asked.get("engine") !== "webgpu" ? model.href : "");
  // The page would not hear of this failure, so it gets a new worker and sees that one fail.
  early.onerror = () => (early = undefined);
}
