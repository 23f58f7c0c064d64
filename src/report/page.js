// Views, filters and the player. Text only ever goes in through `textContent`.
"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function clock(seconds) {
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  const rest = `${two((seconds / 60) % 60)}:${two(seconds % 60)}`;
  return seconds >= 3600 ? `${Math.floor(seconds / 3600)}:${rest}` : rest.replace(/^0/, "");
}

// A picture is in the page once. Closed rows get their copies when they open.
function copyPictures(root) {
  for (const copy of all("img[data-copy]:not([src])", root)) {
    if (!copy.closest(".row:not([open])")) copy.src = document.getElementById(`picture-${copy.dataset.copy}`).src;
  }
}
copyPictures(document);
document.addEventListener("toggle", (event) => event.target.open && copyPictures(event.target), true);

// The player

const player = document.getElementById("player");
const [video, notice, chooser] = ["video", ".notice", ".choose"].map((part) => player.querySelector(part));
let playing = null;

function tell(text) {
  notice.textContent = text;
  notice.hidden = chooser.hidden = !text;
}

function play(article, start, end) {
  const source = article.dataset.video;
  if (playing?.article !== article) all(".playhead").forEach((line) => line.remove());
  playing = { article, start, end };
  player.hidden = false;
  player.querySelector(".name").textContent = `${article.dataset.name} at ${clock(start)}`;
  video.hidden = !source;
  if (!source) {
    video.pause();
    tell("The video was not at hand when this page was made.");
  } else if (video.getAttribute("src") !== source || video.error) {
    video.src = source;
  } else if (video.readyState > 0) {
    seek();
  }
}

function seek() {
  const differs = Math.abs(video.duration - playing.article.dataset.length) > 5;
  tell(differs ? `This file is ${clock(video.duration)} long, so it may not be the same video.` : "");
  // Just inside the frame, which rounding could otherwise miss.
  video.currentTime = playing.start + 0.001;
  if (playing.end === playing.start) video.pause();
  else video.play().catch(() => {});
}

function follow() {
  const track = playing.article.querySelector(".timeline .track");
  if (track) marker(track, "playhead").style.left = `${Math.min(100, (100 * video.currentTime) / track.dataset.duration)}%`;
  if (playing.end > playing.start && !video.paused && video.currentTime >= playing.end - 0.04) {
    playing.end = Infinity;
    video.pause();
  }
}

video.addEventListener("loadedmetadata", seek);
video.addEventListener("timeupdate", follow);
video.addEventListener("play", function tick() {
  follow();
  if (!video.paused) requestAnimationFrame(tick);
});
video.addEventListener("error", () => {
  video.hidden = true;
  tell("The video has moved, or this browser cannot play its format.");
});
chooser.addEventListener("change", ({ target }) => {
  if (!target.files.length) return;
  playing.article.dataset.video = URL.createObjectURL(target.files[0]);
  target.value = "";
  play(playing.article, playing.start, playing.end);
});

function closePlayer() {
  video.pause();
  player.hidden = true;
}
player.querySelector(".close").addEventListener("click", closePlayer);
document.addEventListener("keydown", (event) => event.key === "Escape" && closePlayer());

// Timelines

function marker(track, className) {
  return track.querySelector(`.${className}`) ?? track.appendChild(Object.assign(document.createElement("i"), { className }));
}

function shareAt(track, event) {
  const box = track.getBoundingClientRect();
  return Math.max(0, Math.min(1, (event.clientX - box.left) / box.width));
}

document.addEventListener("pointermove", (event) => {
  const track = event.target.closest?.(".track");
  if (!track) return;
  const [share, cursor] = [shareAt(track, event), marker(track, "cursor")];
  cursor.style.left = `${100 * share}%`;
  cursor.dataset.time = clock(share * track.dataset.duration);
});

function goTo(track, event) {
  const [article, time] = [track.closest("article"), shareAt(track, event) * track.dataset.duration];
  const cards = all("[data-from]:not([hidden])", article);
  const card = cards.findLast((one) => one.dataset.from <= time) ?? cards[0];
  if (!card) return play(article, time, Infinity);
  card.scrollIntoView({ block: "center" });
  card.querySelector("button").focus({ preventScroll: true });
}

// Filters

const filters = document.querySelector("form.filters");
const items = all("[data-tags]").map((element) => ({
  element,
  tags: JSON.parse(element.dataset.tags),
  words: element.querySelector("[data-words]")?.textContent.toLowerCase() ?? "",
}));

function filter() {
  const { words = "", ...chosen } = Object.fromEntries(new FormData(filters));
  const wanted = words.toLowerCase().split(/\s+/);
  for (const item of items) {
    const hasTags = Object.entries(chosen).every(([name, value]) => !value || item.tags[name].includes(value));
    item.element.hidden = !(hasTags && wanted.every((word) => item.words.includes(word)));
  }
  const shown = items.filter((item) => !item.element.hidden).length;
  document.getElementById("shown").textContent = shown < items.length ? `${shown} of ${items.length} shown` : "";
}
if (filters) {
  filters.addEventListener("input", filter);
  filters.addEventListener("change", filter);
  filters.addEventListener("submit", (event) => event.preventDefault());
  // A browser may restore the form on a reload.
  addEventListener("pageshow", filter);
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("[data-start], [data-show], [data-filter], .track");
  if (!target) return;
  const { start, end, show, filter: name } = target.dataset;
  if (start) {
    play(target.closest("article"), Number(start), Number(end));
  } else if (show) {
    target.closest(".steps").dataset.view = show;
    for (const button of target.parentElement.children) button.ariaPressed = button === target;
  } else if (name) {
    if (filters.elements[name]) filters.elements[name].value = target.value;
    filter();
    document.getElementById("list").scrollIntoView();
  } else {
    goTo(target, event);
  }
});
