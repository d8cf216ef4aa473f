// Starts the build of the engine that this worker is named after.
importScripts(`${self.name}.js`);
// The page hears of an error, but not of a rejected promise.
wasm_bindgen({ module_or_path: `${self.name}_bg.wasm` }).catch(reportError);
