// Talking to the server, and telling the person when that fails. This folder's files follow those of `report/script`.

const TOAST_MS = 8000;
const UNREACHABLE = "The server does not answer. Is probe serve still running?";
let toastTimer = 0;

/** @param {string} text */
function toast(text) {
  one("#toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (one("#toast").textContent = ""), TOAST_MS);
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Throws the server's own words if it refuses.
 * @param {string} address
 * @param {RequestInit} [options]
 */
async function request(address, options) {
  const response = await fetch(address, options).catch(() => Promise.reject(new Error(UNREACHABLE)));
  if (!response.ok) throw new Error((await response.json().catch(() => null))?.error ?? response.statusText);
  return response;
}

/**
 * @param {string} address
 * @param {BodyInit} body
 */
async function post(address, body) {
  return (await request(address, { method: "POST", body })).json();
}

/**
 * Shows that the page is waiting for `work`, and its failure.
 * @param {() => Promise<unknown>} work
 */
async function whileBusy(work) {
  document.body.ariaBusy = "true";
  await work().catch((error) => toast(messageOf(error)));
  document.body.ariaBusy = null;
}

/**
 * Saves what a link leads to. Followed as a link, an error would be saved in its place.
 * @param {HTMLElement} link
 */
async function download(link) {
  const response = await request(link.getAttribute("href") ?? "");
  const name = decodeURIComponent(response.headers.get("content-disposition")?.split("''")[1] ?? "");
  const href = URL.createObjectURL(new Blob([await response.blob()], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  toast(`Saved ${name}`);
}
