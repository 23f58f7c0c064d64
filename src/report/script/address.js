// The address holds the filters and the open runs, as in `#verdict=wrong&run=q7`, and the history holds the place.

/**
 * Rows change height as they are first drawn, so a place is kept as an item and its distance from the screen's top.
 * @typedef {{ item: number, top: number }} Place
 */

/** Browsers limit how often the history may be written. */
const SAVE_DELAY_MS = 300;
const rows = all("[data-run]").map((row) => /** @type {HTMLDetailsElement} */ (row));
let saveTimer = 0;

/** @returns {Place | null} */
function currentPlace() {
  const item = items.findIndex(({ element }) => !element.hidden && element.getBoundingClientRect().bottom > 0);
  return item < 0 ? null : { item, top: items[item].element.getBoundingClientRect().top };
}

function currentAddress() {
  const chosen = chosenFilters().map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  const open = rows.filter((row) => row.open).map((row) => `run=${row.dataset.run}`);
  const fragment = [...chosen, ...open].join("&");
  return location.href.split("#")[0] + (fragment && `#${fragment}`);
}

function save() {
  clearTimeout(saveTimer);
  history.replaceState(currentPlace(), "", currentAddress());
}

function saveSoon() {
  clearTimeout(saveTimer);
  saveTimer = setTimeout(save, SAVE_DELAY_MS);
}

/**
 * Makes a change that Back undoes.
 * @param {() => void} change
 */
function step(change) {
  save();
  change();
  history.pushState(currentPlace(), "", currentAddress());
}

/** Shows what the address and the history say. An address that was typed or followed goes to its run. */
function restore() {
  clearTimeout(saveTimer);
  const wanted = new URLSearchParams(location.hash.slice(1));
  filters?.reset();
  wanted.forEach((value, name) => setFilter(name, value));
  filter();
  const runs = new Set(wanted.getAll("run"));
  for (const row of rows) row.open = runs.has(decodeURIComponent(row.dataset.run ?? ""));
  /** @type {Place | null} */
  const place = history.state;
  const anchor = place ? items[place.item]?.element : rows.find((row) => row.open);
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - (place?.top ?? 0));
}

/** @param {HTMLDetailsElement} row */
function toggleRow(row) {
  // An open row's heading follows the reader down the run, and stays where it is when the run closes.
  const { top } = one("summary", row).getBoundingClientRect();
  row.open = !row.open;
  scrollBy(0, row.getBoundingClientRect().top - top);
}

if (filters) {
  history.scrollRestoration = "manual";
  restore();
  addEventListener("popstate", restore);
  addEventListener("scroll", saveSoon);
  addEventListener("beforeunload", save);
  filters.addEventListener("input", saveSoon);
  filters.addEventListener("change", save);
  document.addEventListener("click", (event) => {
    if (closest(event.target, ".permalink")) save();
    const row = closest(event.target, ".row > summary")?.parentElement;
    if (!(row instanceof HTMLDetailsElement)) return;
    event.preventDefault();
    step(() => toggleRow(row));
  });
}
