// The player's place on the page. It takes the focus and gives it back, and never covers what opened it.

const PLAYER_GAP = 12;

/** A video's own page has the player in its flow, and always open. */
const isDocked = !player.closest("main");
/** @type {HTMLElement | null} */
let playedFrom = null;

/** @param {HTMLElement} control What was clicked. */
function openPlayer(control) {
  if (!isDocked) return player.scrollIntoView({ block: "nearest" });
  playedFrom?.removeAttribute("aria-current");
  playedFrom = control;
  control.setAttribute("aria-current", "true");
  player.hidden = false;
  player.focus({ preventScroll: true });
  makeRoom();
}

function closePlayer() {
  if (!playedFrom) return;
  const hadFocus = player.contains(document.activeElement) || document.activeElement === document.body;
  stopPlaying();
  player.hidden = true;
  playedFrom.removeAttribute("aria-current");
  const closedRow = playedFrom.closest(".row:not([open])");
  const control = closedRow ? one("summary", closedRow) : playedFrom;
  playedFrom = null;
  makeRoom();
  if (!hadFocus) return;
  // A timeline takes no focus by itself.
  if (control.tabIndex < 0) control.tabIndex = -1;
  control.focus({ preventScroll: true });
}

/** Lets the page scroll clear of the player, and moves what opened it out from under it. */
function makeRoom() {
  const dock = player.getBoundingClientRect();
  const room = player.hidden || !isDocked ? 0 : innerHeight - dock.top + PLAYER_GAP;
  document.documentElement.style.setProperty("--player", `${room}px`);
  if (!playedFrom) return;
  const box = (playedFrom.closest("figure") ?? playedFrom).getBoundingClientRect();
  const isCovered = box.right > dock.left && box.bottom > dock.top && box.top < innerHeight;
  if (isCovered) scrollBy(0, Math.min(box.bottom - dock.top + PLAYER_GAP, Math.max(0, box.top)));
}

// The player grows when its video has loaded.
new ResizeObserver(makeRoom).observe(player);
one(".close", player).addEventListener("click", closePlayer);
document.addEventListener("keydown", (event) => event.key === "Escape" && closePlayer());
// The chooser goes away once it has a file, and would take the focus with it.
chooser.addEventListener("change", () => player.focus({ preventScroll: true }));
