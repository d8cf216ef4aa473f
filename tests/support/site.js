// A static host and a browser, for the tests and the benchmark.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import path from "node:path";
import { chromium } from "playwright-core";

/** @type {Record<string, string>} */
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/** @type {Map<string, Buffer | undefined>} */
const files = new Map();

/** From memory, as a real host would, so that the server takes little of the browser's CPU. */
async function read(/** @type {string} */ file) {
  if (!files.has(file)) files.set(file, await readFile(file).catch(() => undefined));
  return files.get(file);
}

/**
 * Serves each folder under its URL prefix, on this machine only.
 * @param {Record<string, string>} folders
 * @param {(url: string, file: Buffer | undefined, request: import("node:http").IncomingMessage) => string | Buffer | undefined} [rewrite]
 *   May answer with something else, as a page.
 */
export async function serve(folders, rewrite) {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url ?? "/", "http://localhost");
    const prefix = Object.keys(folders).find((prefix) => pathname.startsWith(prefix));
    const file = prefix && path.join(folders[prefix], pathname.slice(prefix.length) || "index.html");
    const body = file ? await read(file) : undefined;
    const page = rewrite?.(request.url ?? "/", body, request);
    if (page) return response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(page);
    if (!file || !body) return response.writeHead(404).end();
    const type = TYPES[path.extname(file)] ?? "application/octet-stream";
    response.writeHead(200, { "content-type": type, "content-length": body.length }).end(body);
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", () => listening(undefined)));
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { origin: `http://127.0.0.1:${port}`, close: () => server.close().closeAllConnections() };
}

/** Keeps Chromium from calling home. */
export const QUIET = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
];

/** Chromium, with WebGPU in software if asked. */
export function launch({ webgpu = false } = {}) {
  const args = webgpu ? ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"] : [];
  return chromium.launch({ executablePath: process.env.CHROMIUM, args: [...args, ...QUIET] });
}

/** An init script that makes the page take the browser for one without relaxed SIMD. */
export function hideRelaxedSimd() {
  WebAssembly.validate = () => false;
}
