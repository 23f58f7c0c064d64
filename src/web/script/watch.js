// A video's own page: the marked moment, and the lines that follow playback.

/** A mark with no partner makes a moment this long. */
const MARKED_SECONDS = 5;

const watched = all("article.watch")[0];
/** @type {[number, number] | null} */
let marked = null;

/** On the page's clock. */
function playedTime() {
  return Math.max(0, Math.round((video.currentTime - zero - NUDGE) * 1000) / 1000);
}

function watchedName() {
  return decodeURIComponent(watched.dataset.key ?? "");
}

/**
 * @param {number} start
 * @param {number} end
 */
function setMarks(start, end) {
  marked = [start, end];
  const [label, pick] = [one("#marked"), one("#marks .pick")];
  Object.assign(label.dataset, { start, end });
  label.textContent = `${clock(start)} – ${clock(end)}`;
  pick.dataset.pick = JSON.stringify({ video: watchedName(), start, end });
  label.hidden = pick.hidden = one("#within").hidden = false;
  history.replaceState(null, "", `/video?video=${watched.dataset.key}&start=${start}&end=${end}${location.hash}`);
  showMarks();
  showPicks();
}

function showMarks() {
  if (!marked) return;
  const [start, end] = marked.map((time) => (100 * time) / Number(watched.dataset.length));
  Object.assign(marker(one(".timeline .track"), "marked").style, { left: `${start}%`, width: `${end - start}%` });
}

/** @param {string} edge "in" or "out". */
function mark(edge) {
  const length = Number(watched.dataset.length);
  const now = Math.min(playedTime(), length);
  const start = edge === "in" ? now : marked && marked[0] < now ? marked[0] : Math.max(0, now - MARKED_SECONDS);
  const end = edge === "out" ? now : marked && marked[1] > now ? marked[1] : Math.min(length, now + MARKED_SECONDS);
  if (start < end) setMarks(start, end);
  else toast("A moment has to end after it starts.");
}

function followLines() {
  const now = playedTime() + 2 * NUDGE;
  for (const list of all(".lines")) {
    const lines = /** @type {HTMLElement[]} */ ([...list.children]);
    const latest = lines.findLast(({ dataset }) => Number(dataset.at) <= now);
    const before = list.querySelector(".now");
    const current = latest && now < Number(latest.dataset.until) ? latest : null;
    if (before === current) continue;
    before?.classList.remove("now");
    current?.classList.add("now");
    // It must not move under a reader's pointer.
    if (latest && !list.matches(":hover")) list.scrollTo({ top: latest.offsetTop - list.clientHeight / 3 });
  }
}

if (watched) {
  const { in: start, out: end } = one("#marks").dataset;
  if (start && Number(end) > Number(start)) setMarks(Number(start), Number(end));
  else one("#within").hidden = true;
  player.hidden = false;
  play(watched, Number(start ?? 0), Number(start ?? 0));
  video.addEventListener("timeupdate", followLines);
  // The browser gives the focus to the fragment's element first.
  if (location.hash === "#ask") addEventListener("load", () => setTimeout(() => one("#ask input").focus()));
}
