/** Defined by the script that wasm-bindgen writes for each worker. */
declare function wasm_bindgen(options: { module_or_path: Promise<Response> }): Promise<unknown>;
