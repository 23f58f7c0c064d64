// Pictures, timelines, views, and what a click does.

/**
 * A picture is in the page once. Closed rows get their copies when they open.
 * @param {ParentNode} root
 */
function copyPictures(root) {
  for (const copy of all("img[data-copy]:not([src])", root)) {
    if (copy.closest(".row:not([open])")) continue;
    copy.setAttribute("src", one(`#picture-${copy.dataset.copy}`).getAttribute("src") ?? "");
  }
}
copyPictures(document);
document.addEventListener("toggle", ({ target }) => target instanceof HTMLDetailsElement && target.open && copyPictures(target), true);

// Timelines

/**
 * @param {HTMLElement} track
 * @param {MouseEvent} event
 */
function shareAt(track, event) {
  const box = track.getBoundingClientRect();
  return Math.max(0, Math.min(1, (event.clientX - box.left) / box.width));
}

document.addEventListener("pointermove", (event) => {
  const track = closest(event.target, ".track");
  if (!track) return;
  const [share, cursor] = [shareAt(track, event), marker(track, "cursor")];
  cursor.style.left = `${100 * share}%`;
  cursor.dataset.time = clock(share * Number(track.dataset.duration));
});

/**
 * @param {HTMLElement} article
 * @param {HTMLElement} track
 * @param {number} time
 */
function goTo(article, track, time) {
  const cards = all("[data-from]:not([hidden])", article);
  const card = cards.findLast(({ dataset }) => Number(dataset.from) <= time) ?? cards[0];
  if (!card) {
    openPlayer(track);
    return play(article, time, Infinity);
  }
  card.scrollIntoView({ block: "center" });
  one("button", card).focus({ preventScroll: true });
}

/**
 * The article of the video that an element's times are in. A run over a folder holds one for each of its videos.
 * @param {HTMLElement} element
 */
function articleOf(element) {
  const name = closest(element, "[data-of]")?.dataset.of;
  const run = closest(element, "article.run");
  return name && run ? all(`[data-of="${name}"] > article`, run)[0] : closest(element, "article");
}

document.addEventListener("click", (event) => {
  const target = closest(event.target, "[data-start], [data-show], [data-filter], .track");
  if (!target) return;
  const { start, end, show, filter: name, duration } = target.dataset;
  const article = articleOf(target);
  if (show) {
    closest(target, ".steps")?.setAttribute("data-view", show);
    for (const button of target.parentElement?.children ?? []) button.ariaPressed = String(button === target);
  } else if (name) {
    step(() => {
      setFilter(name, target.getAttribute("value") ?? "");
      filter();
      one("#list").scrollIntoView();
    });
  } else if (article && start) {
    openPlayer(target);
    play(article, Number(start), Number(end));
  } else if (article) {
    goTo(article, target, shareAt(target, event) * Number(duration));
  }
});
