// What the buttons, the forms and the keys do.

const SKIP_SECONDS = 5;

/** @param {File | undefined} file */
function searchByPicture(file) {
  if (!file) return;
  whileBusy(async () => {
    const { example } = await post("/api/example", file);
    const folder = document.querySelector("#search [name=folder]")?.getAttribute("value");
    location.assign(`/search?${new URLSearchParams(folder ? { example, folder } : { example })}`);
  });
}

/** @param {HTMLFormElement} form */
async function ask(form) {
  const fields = new FormData(form);
  const span = fields.has("within") ? marked : null;
  const body = { ...JSON.parse(form.dataset.about ?? "{}"), question: fields.get("question"), span };
  const { id } = await post("/api/ask", JSON.stringify(body));
  location.assign(`/answer?${new URLSearchParams({ id })}`);
}

async function saveClips() {
  const links = all("a.clip");
  for (const [nth, link] of links.entries()) {
    toast(`Cutting clip ${nth + 1} of ${links.length}…`);
    await download(link);
  }
  if (links.length > 1) toast(`Sent ${links.length} clips. If fewer arrived, allow this page to download several files.`);
}

document.addEventListener("click", (event) => {
  const control = closest(event.target, "[data-pick], [data-post], [data-edit], [data-mark], [data-saves], #like, #save-clips");
  if (!control) return;
  event.preventDefault();
  const { pick, post: address, body = "", edit, nth, mark: edge } = control.dataset;
  if (pick) togglePick(JSON.parse(pick));
  else if (address) whileBusy(() => post(address, body).then(refresh));
  else if (edit) editPicks(edit, Number(nth));
  else if (edge) mark(edge);
  else if (control.id === "like") location.assign(`/search?like=${watched.dataset.key}&time=${Math.min(playedTime(), Number(watched.dataset.length))}`);
  else whileBusy(() => (control.id === "save-clips" ? saveClips() : download(control)));
});

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (!form.dataset.about) return;
  event.preventDefault();
  if (!document.body.ariaBusy) whileBusy(() => ask(form));
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && "submits" in target.dataset) target.form?.requestSubmit();
  if (!(target instanceof HTMLInputElement && target.id === "example")) return;
  searchByPicture(target.files?.[0]);
  target.value = "";
});
document.addEventListener("paste", ({ clipboardData }) => searchByPicture(clipboardData?.files[0]));
document.addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  searchByPicture(event.dataTransfer.files[0]);
});

/**
 * Moves the focus to the next card in that direction.
 * @param {HTMLElement} card
 * @param {string} key
 */
function moveAmongCards(card, key) {
  const cards = all(".moment");
  const isAcross = key === "ArrowLeft" || key === "ArrowRight";
  const inLine = isAcross ? cards : cards.filter((other) => other.offsetLeft === card.offsetLeft);
  const next = inLine[inLine.indexOf(card) + (key === "ArrowLeft" || key === "ArrowUp" ? -1 : 1)];
  if (next) one("a, button", next).focus();
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.ctrlKey || event.metaKey || event.altKey || closest(target, "input:not([type=checkbox]), select")) return;
  const card = closest(player.contains(document.activeElement) && playedFrom ? playedFrom : target, ".moment");
  if (key === "/") /** @type {HTMLInputElement} */ (one("#search input")).select();
  else if (key === "p") (card ?? watched)?.querySelector("[data-pick]")?.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  else if (key === "k" && playing) void (video.paused ? video.play().catch(() => {}) : video.pause());
  else if ((key === "j" || key === "l") && playing) video.currentTime += key === "j" ? -SKIP_SECONDS : SKIP_SECONDS;
  else if ((key === "i" || key === "o") && watched) mark(key === "i" ? "in" : "out");
  else if (key.startsWith("Arrow") && card && target !== video) moveAmongCards(card, key);
  else return;
  event.preventDefault();
});

// The next page may take a while, as when a first search loads the models.
addEventListener("beforeunload", () => (document.body.ariaBusy = "true"));
addEventListener("pageshow", () => (document.body.ariaBusy = null));
document.addEventListener("error", ({ target }) => target instanceof HTMLImageElement && (target.alt = "No picture"), true);
