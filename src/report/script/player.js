// The player. Browsers disagree on where a file's time begins: Chromium's `currentTime` is the container's timestamp,
// and Firefox counts from the earliest picture or sound. So the page's zero is measured, at the first picture shown.

/**
 * What the browser reported once a file had opened, on its own clock.
 * @typedef {object} Opening
 * @property {number | null} firstPicture Null if it shows none.
 * @property {number} startTime
 * @property {number} duration
 */

/**
 * @typedef {object} Playback
 * @property {HTMLElement} article
 * @property {number} start On the page's clock.
 * @property {number} end
 */

const LENGTH_TOLERANCE = 5;
const FIRST_PICTURE_TIMEOUT_MS = 3000;
/** A seek goes this far inside its frame, which rounding could otherwise miss. */
const NUDGE = 0.001;
const FRAME_SECONDS = 0.04;
const LANDING_TOLERANCE = 0.5;

const player = one("#player");
const video = /** @type {HTMLVideoElement} */ (one("video", player));
const notice = one(".notice", player);
const chooser = one(".choose", player);

/** @type {Playback | null} */
let playing = null;
/** @type {Opening | null} */
let opening = null;
/** The `currentTime` of the page's zero. */
let zero = 0;
/** @type {number | null} The `currentTime` of a seek that lies beyond `duration`. */
let pendingSeek = null;
/** @type {number | null} The `currentTime` that the seek under way should reach. */
let destination = null;
let cancelOpening = () => {};
/** @type {string | undefined} */
let openedSource;
/** A page that has other ways to play than a file puts its own here. */
let openVideo = openFile; // eslint-disable-line prefer-const

/** @param {string} text */
function tell(text) {
  notice.textContent = text;
  notice.hidden = chooser.hidden = !text;
}

/**
 * Plays a span of the article's video, or shows a moment.
 * @param {HTMLElement} article
 * @param {number} start
 * @param {number} end
 */
function play(article, start, end) {
  const source = article.dataset.video;
  if (playing?.article !== article) all(".playhead").forEach((line) => line.remove());
  playing = { article, start, end };
  pendingSeek = destination = null;
  one(".name", player).textContent = `${article.dataset.name} at ${clock(start)}`;
  video.hidden = !source;
  if (!source) {
    video.pause();
    tell("The video was not at hand when this page was made.");
  } else if (openedSource !== source || video.error) {
    openedSource = source;
    cancelOpening();
    opening = null;
    openVideo(source);
  } else {
    seek();
  }
}

/**
 * Loads a file, and seeks once its first picture is known.
 * @param {string} source
 */
function openFile(source) {
  video.src = source;
  const opened = (/** @type {number | null} */ firstPicture) => {
    cancelOpening();
    opening = { firstPicture, startTime: video.currentTime, duration: video.duration };
    seek();
  };
  const callback = video.requestVideoFrameCallback?.((_, frame) => opened(frame.mediaTime));
  let timer = 0;
  let drawing = 0;
  // A page that has not been drawn yet has had no chance to report its picture.
  const giveUp = () => (drawing = requestAnimationFrame(() => opened(null)));
  video.onloadeddata = () => {
    timer = setTimeout(giveUp, callback && video.videoWidth ? FIRST_PICTURE_TIMEOUT_MS : 0);
  };
  cancelOpening = () => {
    video.onloadeddata = null;
    video.cancelVideoFrameCallback?.(callback);
    clearTimeout(timer);
    cancelAnimationFrame(drawing);
  };
}

/**
 * @param {DOMStringMap} page The article's `data-` attributes.
 * @param {Opening} opening
 */
function findZero(page, { firstPicture, startTime, duration }) {
  if (firstPicture === null) return startTime;
  // Chromium opens a Matroska file whose sound begins late at that sound, so the picture gives only an upper bound.
  const measured = firstPicture - Number(page.lead);
  const name = page.chosen ?? page.name ?? "";
  if (name === page.name && page.origin) return Math.min(measured, Number(page.origin));
  // Matroska's duration is the timestamp of its end.
  const origin = /\.mkv$/i.test(name) ? Math.max(0, duration - Number(page.length)) : Infinity;
  return measured - origin > FRAME_SECONDS / 2 ? origin : measured;
}

/**
 * What the user should know before trusting the picture, if anything.
 * @param {Playback} request
 * @param {Opening} opening
 */
function caveat({ article, start }, { firstPicture, duration }) {
  const { length, lead, origin = 0 } = article.dataset;
  // `duration` is the length, the timestamp of the end, or anything between.
  const excess = duration - Number(length);
  const offset = Math.max(0, zero, Number(origin));
  if (Number.isFinite(excess) && (excess < -LENGTH_TOLERANCE || excess > offset + LENGTH_TOLERANCE)) {
    return `This file is ${clock(duration)} long, so it may not be the same video.`;
  }
  const earliest = (firstPicture ?? zero) - zero;
  if (Math.max(start, Number(lead)) < earliest - FRAME_SECONDS) {
    return `This browser cannot play the file before ${clock(Math.ceil(earliest))}. It can if the file is MP4.`;
  }
  return "";
}

function seek() {
  if (!playing || !opening || video.hidden) return;
  zero = findZero(playing.article.dataset, opening);
  tell(caveat(playing, opening));
  pendingSeek = Math.max(0, zero + playing.start + NUDGE);
  video.pause();
  continueSeek();
}

/**
 * A seek to any other time lands elsewhere, with no error.
 * @param {number} time A `currentTime`.
 */
function isSeekable(time) {
  const { seekable } = video;
  const ranges = Array.from({ length: seekable.length }, (_, nth) => nth);
  return ranges.some((nth) => time <= seekable.end(nth) + FRAME_SECONDS);
}

// No seek passes `duration`, which for an MP4 with an offset falls short of the end until Chromium has read further.
// Each seek to the limit makes it read on, and `durationchange` brings the next.
function continueSeek() {
  if (!playing || pendingSeek === null) return;
  const isInReach = pendingSeek <= video.duration;
  if (!isSeekable(Math.min(pendingSeek, video.duration))) return giveUpSeeking(playing);
  video.currentTime = pendingSeek;
  if (!isInReach) return;
  [destination, pendingSeek] = [pendingSeek, null];
  if (playing.end > playing.start) video.play().catch(() => {});
}

/** @param {Playback} request */
function giveUpSeeking({ article, start }) {
  pendingSeek = null;
  video.pause();
  one(".name", player).textContent = article.dataset.name ?? "";
  tell(`The player could not seek to ${clock(start)}. A web server must support range requests for that.`);
}

// A browser may offer a time and then fall short of it.
function checkLanding() {
  if (!playing || destination === null || video.seeking) return;
  if (video.currentTime < destination - LANDING_TOLERANCE) giveUpSeeking(playing);
  destination = null;
}

function follow() {
  if (!playing || !opening || video.hidden) return;
  const time = video.currentTime - zero;
  for (const track of all(".timeline .track", playing.article).slice(0, 1)) {
    const share = Math.max(0, Math.min(1, time / Number(track.dataset.duration)));
    marker(track, "playhead").style.left = `${100 * share}%`;
  }
  const isRunning = pendingSeek === null && (!video.paused || video.ended);
  if (playing.end > playing.start && isRunning && time >= playing.end - FRAME_SECONDS) {
    video.pause();
    // A busy browser overshoots, into the next shot.
    const last = zero + playing.end - NUDGE;
    if (isSeekable(Math.min(last, video.duration))) video.currentTime = last;
    playing.end = Infinity;
  }
}

// Chromium drops a paused video's new frame if its display is still busy with the one before, and then shows the old
// frame for good. Asking for a callback makes it draw the current frame, so each frame is followed by such a request.
function keepPictureCurrent() {
  video.requestVideoFrameCallback?.(keepPictureCurrent);
}

function stopPlaying() {
  playing = null;
  video.pause();
}

keepPictureCurrent();
video.addEventListener("durationchange", continueSeek);
video.addEventListener("seeked", checkLanding);
video.addEventListener("timeupdate", checkLanding);
video.addEventListener("timeupdate", follow);
video.addEventListener("play", function eachFrame() {
  follow();
  if (!video.paused) requestAnimationFrame(eachFrame);
});
video.addEventListener("error", () => {
  cancelOpening();
  video.hidden = true;
  tell("The video has moved, or this browser cannot play its format.");
});
chooser.addEventListener("change", ({ target }) => {
  const input = /** @type {HTMLInputElement} */ (target);
  const file = input.files?.[0];
  if (!file || !playing) return;
  const choice = { video: URL.createObjectURL(file), chosen: file.name };
  const { article: own } = playing;
  const isSameVideo = (/** @type {HTMLElement} */ { dataset }) => dataset.identity && dataset.identity === own.dataset.identity;
  for (const article of [own, ...all("article").filter(isSameVideo)]) Object.assign(article.dataset, choice);
  input.value = "";
  play(playing.article, playing.start, playing.end);
});
