// Starts the build of the engine that this worker is named after, and holds messages until it listens.
/** @type {MessageEvent[]} */
const waiting = [];
self.onmessage = (event) => waiting.push(event);

const code = fetch(`${self.name}_bg.wasm`);
importScripts(`${self.name}.js`);
wasm_bindgen({ module_or_path: code })
  .then(() => waiting.splice(0).forEach((event) => self.onmessage?.(event)))
  // The page hears of an error, but not of a rejected promise.
  .catch(reportError);
