// Filtering a page's rows or cards, and showing where the typed words are.

/** @type {HTMLFormElement | null} */
const filters = document.querySelector("form.filters");
const items = all("[data-tags]").map((element) => ({
  element,
  /** @type {Record<string, string[]>} */
  tags: JSON.parse(element.dataset.tags ?? "{}"),
  /** @type {string[]} Its words, folded on first use: as they are parted, and joined. */
  words: [],
}));
/** @type {Term[]} */
let terms = [];
let appliedFilters = "[]";

/**
 * @param {typeof items[0]} item
 * @param {Term} term
 */
function holds({ element, words }, { text, joins }) {
  const own = (words[Number(joins)] ??= all("[data-words]", element).map((part) => fold(part.textContent ?? "", joins).text).join("\n"));
  return own.includes(text);
}

/**
 * Words are joined over their punctuation only if the typed one is nowhere, so that `3.5` does not also find 35.
 * @param {string} word
 * @returns {Term}
 */
function termFor(word) {
  const [parted, joined] = [false, true].map((joins) => ({ text: fold(word, joins).text, joins }));
  return items.some((item) => holds(item, parted)) ? parted : joined;
}

// Only what comes near the screen is marked, since one letter may match in thousands of rows.
const marking = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      marking.unobserve(target);
      for (const part of all("[data-words]", target)) {
        markTerms(part, terms);
        // A long caption scrolls within its card.
        const first = part.querySelector("mark");
        if (first) part.scrollTop += first.getBoundingClientRect().top - part.getBoundingClientRect().top - part.clientHeight / 3;
      }
    }
  },
  { rootMargin: "100%" },
);

/** The filters that are set. */
function chosenFilters() {
  const fields = /** @type {[string, string][]} */ ([...new FormData(filters ?? undefined)]);
  return fields.filter(([, value]) => value);
}

/**
 * @param {string} name
 * @param {string} value
 */
function setFilter(name, value) {
  const field = /** @type {HTMLSelectElement | RadioNodeList | null} */ (filters?.elements.namedItem(name));
  if (field) field.value = value;
  if (field instanceof HTMLSelectElement && field.selectedIndex < 0) field.value = "";
}

function filter() {
  const fields = chosenFilters();
  if (appliedFilters === JSON.stringify(fields)) return;
  appliedFilters = JSON.stringify(fields);
  const { words = "", ...chosen } = Object.fromEntries(fields);
  terms = words.split(/\s+/).filter((word) => word).map(termFor).filter((term) => term.text);
  marking.disconnect();
  for (const marked of all("[data-words]:has(mark)")) markTerms(marked, []);
  for (const item of items) {
    const hasTags = Object.entries(chosen).every(([name, value]) => item.tags[name].includes(value));
    item.element.hidden = !(hasTags && terms.every((term) => holds(item, term)));
    if (terms.length && !item.element.hidden) marking.observe(item.element);
  }
  const shown = items.filter((item) => !item.element.hidden).length;
  one("#shown").textContent = shown < items.length ? `${shown} of ${items.length} shown` : "";
}

filters?.addEventListener("input", filter);
filters?.addEventListener("change", filter);
filters?.addEventListener("submit", (event) => event.preventDefault());
