/** Defined by the script that wasm-bindgen writes for each worker. */
declare function wasm_bindgen(options: { module_or_path: Promise<Response> }): Promise<unknown>;

/** Set by the page: this script's address, and that of a checkpoint which the worker is sure to be asked for. */
declare const launch: { script: string; model: string };
