// Starts the module that this worker is named after, and holds messages until it listens.
/** @type {MessageEvent[]} */
const waiting = [];
self.onmessage = (event) => waiting.push(event);

const beside = (/** @type {string} */ ending) => launch.script.replace(/worker\.js(?=\?|$)/, self.name + ending);
const code = fetch(beside("_bg.wasm"));

// The expected checkpoint is asked for at once, while the engine's code is still on its way.
/** @param {string} url */
const download = (url) => fetch(url, { mode: "same-origin" });
let arriving = launch.model ? download(launch.model) : undefined;
// The engine hears of a failure once it takes the download.
arriving?.catch(() => {});
/** @param {string} url */
const takeDownload = (url) => {
  const ready = url === launch.model && arriving;
  arriving = undefined;
  return ready || download(url);
};
const sitePath = () => new URL("..", launch.script).pathname;
Object.assign(self, { takeDownload, sitePath });

importScripts(beside(".js"));
wasm_bindgen({ module_or_path: code })
  .then(() => waiting.splice(0).forEach((event) => self.onmessage?.(event)))
  // The page hears of an error, but not of a rejected promise.
  .catch(reportError);
