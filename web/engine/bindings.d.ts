/** Defined by the script that wasm-bindgen writes for each engine. */
declare function wasm_bindgen(options: { module_or_path: Promise<Response> }): Promise<unknown>;
