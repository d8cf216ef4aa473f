import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["dist", "target"] },
  js.configs.recommended,
  // Tests and benchmarks pass functions to the browser.
  { files: ["bench/**", "tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { files: ["web/page/**"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { files: ["web/worker/**"], languageOptions: { sourceType: "script", globals: { ...globals.worker, wasm_bindgen: "readonly", launch: "readonly" } } },
  { files: ["web/offline/**"], languageOptions: { sourceType: "script", globals: globals.serviceworker } },
];
