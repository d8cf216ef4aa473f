// Starts the module that this worker is named after, and holds messages until it listens.
/** @type {MessageEvent[]} */
const waiting = [];
self.onmessage = (event) => waiting.push(event);

const code = fetch(`${self.name}_bg.wasm`);

// The checkpoint that follows the `#` is asked for at once, while the engine's code is still on its way.
/** @param {string} url */
const download = (url) => fetch(url, { mode: "same-origin" });
const expected = decodeURIComponent(location.hash.slice(1));
let arriving = expected ? download(expected) : undefined;
// The engine hears of a failure once it takes the download.
arriving?.catch(() => {});
/** @param {string} url */
const takeDownload = (url) => {
  const ready = url === expected && arriving;
  arriving = undefined;
  return ready || download(url);
};
Object.assign(self, { takeDownload });

importScripts(`${self.name}.js`);
wasm_bindgen({ module_or_path: code })
  .then(() => waiting.splice(0).forEach((event) => self.onmessage?.(event)))
  // The page hears of an error, but not of a rejected promise.
  .catch(reportError);
