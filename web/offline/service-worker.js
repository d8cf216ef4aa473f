// Keeps the site's own files for use offline. It never sees the visitor's text.
const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

/** The build fills in each file's address, with its SHA-256 and whether every visitor needs it. The page is first. */
const FILES = /** @type {[string, string, boolean][]} */ ([/* files */]);
const MILLISECONDS_FOR_THE_PAGE = 3000;

const site = new URL(worker.registration.scope);
const hashes = new Map(FILES.map(([path, hash]) => [new URL(path, site).href, hash]));
const [page] = hashes.keys();
const pause = () => new Promise((wake) => setTimeout(wake, MILLISECONDS_FOR_THE_PAGE));
const store = () => caches.open(`imrad ${site.pathname}`);

/**
 * Stores a file only if it is whole and is this deployment's.
 * @param {string} url
 * @param {Response} response
 */
async function keep(url, response) {
  const bytes = await response.arrayBuffer();
  const hash = btoa(String.fromCharCode(...new Uint8Array(await crypto.subtle.digest("SHA-256", bytes))));
  if (hash !== hashes.get(url)) throw new Error(`${url} is not the file that was deployed`);
  const headers = { "content-type": response.headers.get("content-type") ?? "", "content-length": `${bytes.byteLength}` };
  await (await store()).put(url, new Response(bytes, { headers }));
}

/** @param {string} url */
async function ensure(url) {
  if (!hashes.has(url) || (await (await store()).match(url))) return;
  // The browser's own cache usually has what the page has just fetched.
  const from = async (/** @type {RequestCache} */ cache) => keep(url, await fetch(url, { cache }));
  await from("force-cache").catch(() => from("reload"));
}

async function install() {
  const used = new Set((await (await store()).keys()).map(({ url }) => new URL(url).pathname));
  const wanted = FILES.filter(([path, , needed]) => needed || used.has(new URL(path, site).pathname));
  await Promise.all(wanted.map(([path]) => ensure(new URL(path, site).href)));
  await worker.skipWaiting();
}

/** An open tab may be of an earlier deployment, and still want its files. */
async function tidy() {
  // A tab is not counted until its page has come.
  await pause();
  const [cache, tabs] = await Promise.all([store(), worker.clients.matchAll({ includeUncontrolled: true })]);
  if (tabs.filter(({ url }) => url.startsWith(site.href)).length > 1 || worker.registration.installing) return;
  await Promise.all((await cache.keys()).filter(({ url }) => !hashes.has(url)).map((old) => cache.delete(old)));
}

/** The host's page if it comes soon, so that a new deployment shows at once. */
async function navigate(/** @type {FetchEvent} */ event) {
  const [fresh, kept] = [fetch(event.request), await (await store()).match(page)];
  if (!kept) return fresh;
  const late = pause().then(() => kept);
  const response = await Promise.race([fresh.then((response) => (response.status < 500 ? response : kept), () => kept), late]);
  // Only when the host's page is this one is it certain that no newer deployment is being stored.
  const same = async () => (await response.clone().text()) === (await (await (await store()).match(page))?.text());
  if (response !== kept) event.waitUntil(same().then((same) => (same ? tidy() : undefined)));
  return response;
}

async function file(/** @type {FetchEvent} */ event) {
  const { url } = event.request;
  const kept = await (await store()).match(url);
  if (kept) return kept;
  const response = await fetch(event.request);
  // The page sees a bad download for itself, and offers to try again.
  if (hashes.has(url)) event.waitUntil(keep(url, response.clone()).catch(() => {}));
  return response;
}

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));
worker.addEventListener("message", (event) => event.waitUntil(ensure(event.data)));
worker.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (event.request.mode !== "navigate") {
    if (origin === site.origin && event.request.method === "GET") event.respondWith(file(event));
  } else if ([site.pathname, `${site.pathname}index.html`].includes(pathname)) {
    event.respondWith(navigate(event));
  }
});
