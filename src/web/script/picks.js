// The picked moments. The browser keeps them, apart for each served folder.

/** @typedef {{ video: string, start: number, end: number }} PickedMoment */

/** As in `downloads.rs`, and no more than an address can hold. */
const MOST_PICKS = 300;
const MOST_ADDRESS_BYTES = 60_000;
const PICKS_KEY = `probe picks ${document.body.dataset.root}`;

/** @returns {PickedMoment[]} */
function storedPicks() {
  return JSON.parse(localStorage.getItem(PICKS_KEY) ?? "[]");
}

/** @param {PickedMoment[]} picks */
function picksAddress(picks) {
  return picks.length ? `/picks?moments=${encodeURIComponent(JSON.stringify(picks))}` : "/picks";
}

/**
 * @param {PickedMoment[]} picks
 * @param {PickedMoment} pick
 */
function placeOfPick(picks, pick) {
  return picks.findIndex(({ video, start, end }) => video === pick.video && start === pick.start && end === pick.end);
}

function showPicks() {
  const picks = storedPicks();
  one("#to-picks").setAttribute("href", picksAddress(picks));
  if (document.querySelector("#picks")) {
    one("#earlier").hidden = !unshownPicks().length;
    one("#earlier a").setAttribute("href", picksAddress(picks));
  }
  one("#to-picks .chip").textContent = String(picks.length);
  for (const button of all("[data-pick]")) {
    const isPicked = placeOfPick(picks, JSON.parse(button.dataset.pick ?? "")) >= 0;
    button.ariaPressed = String(isPicked);
    button.textContent = isPicked ? "Picked" : "Pick";
  }
}

/** @param {PickedMoment} pick */
function togglePick(pick) {
  const before = storedPicks();
  const place = placeOfPick(before, pick);
  const picks = place < 0 ? [...before, pick] : before.toSpliced(place, 1);
  if (picks.length > MOST_PICKS || picksAddress(picks).length > MOST_ADDRESS_BYTES) {
    return toast("The list is full. Save it, and clear it.");
  }
  localStorage.setItem(PICKS_KEY, JSON.stringify(picks));
  showPicks();
}

/** The address of the page of picks may be older than the stored list, as after Back. */
function unshownPicks() {
  /** @type {PickedMoment[]} */
  const shown = JSON.parse(one("#picks").dataset.picks ?? "[]");
  return storedPicks().filter((pick) => placeOfPick(shown, pick) < 0);
}

/**
 * Changes the list that the page of picks shows.
 * @param {string} edit
 * @param {number} nth
 */
function editPicks(edit, nth) {
  /** @type {PickedMoment[]} */
  const picks = edit === "clear" ? [] : JSON.parse(one("#picks").dataset.picks ?? "[]");
  if (edit === "clear" && !confirm("Remove every pick?")) return;
  const [moved] = picks.splice(nth, 1);
  const to = Math.max(0, Math.min(picks.length, nth + (edit === "earlier" ? -1 : 1)));
  const isMoved = edit === "earlier" || edit === "later";
  if (isMoved) picks.splice(to, 0, moved);
  if (edit !== "clear") picks.push(...unshownPicks());
  localStorage.setItem(PICKS_KEY, JSON.stringify(picks));
  // The fragment gives the focus back to the button.
  location.replace(`${picksAddress(picks)}#${edit}-${isMoved ? to : Math.min(nth, picks.length - 1)}`);
}

// An answer's evidence is drawn as in a report, which has no picks.
for (const still of all(".evidence figure [data-start]")) {
  const key = articleOf(still)?.dataset.key;
  if (!key) continue;
  const button = Object.assign(document.createElement("button"), { type: "button", className: "pick" });
  const { start, end } = still.dataset;
  button.dataset.pick = JSON.stringify({ video: decodeURIComponent(key), start: Number(start), end: Number(end) });
  still.closest("figure")?.append(button);
}

if (document.querySelector("#picks:not([data-picks])") && storedPicks().length) location.replace(picksAddress(storedPicks()));
// Another tab may change them, and Back may bring an old page.
for (const event of ["storage", "pageshow"]) addEventListener(event, showPicks);
showPicks();
