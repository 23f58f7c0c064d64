// Playing any video: the file itself if the browser can, and else short pieces that the server encodes as they are needed.

/**
 * @typedef {object} Source
 * @property {string | null} file
 * @property {string} pieces
 * @property {number} piece_seconds
 * @property {string} piece_type
 * @property {number} duration
 * @property {boolean} has_pictures
 */

const PIECES_AHEAD = 3;

/** Ends all that was set up for the video before. */
let lastOpening = new AbortController();

/** @param {unknown} error */
function failToPlay(error) {
  lastOpening.abort();
  openedSource = undefined;
  video.pause();
  video.hidden = true;
  tell(`This cannot be played: ${messageOf(error)}`);
}

/**
 * @param {EventTarget} target
 * @param {string} event
 */
function nextEvent(target, event) {
  return new Promise((resolve) => target.addEventListener(event, resolve, { once: true }));
}

/** @param {string} address */
async function openSource(address) {
  lastOpening.abort();
  const { signal } = (lastOpening = new AbortController());
  const fail = (/** @type {unknown} */ error) => signal.aborted || failToPlay(error);
  video.removeAttribute("src");
  video.load();
  tell("Loading…");
  const source = /** @type {Source | boolean | void} */ (await request(address, { signal }).then((own) => own.json(), fail));
  if (signal.aborted || typeof source !== "object") return;
  let isStreamed = false;
  const fallBack = () => {
    if (isStreamed) return fail(video.error?.message ?? "the browser refuses it");
    isStreamed = true;
    cancelOpening();
    opening = null;
    video.hidden = false;
    tell("Loading…");
    stream(source, signal, fail).catch(fail);
  };
  video.addEventListener("error", fallBack, { signal });
  if (!source.file) return fallBack();
  // A browser that lacks the pictures' codec may play the sound alone.
  video.addEventListener("loadedmetadata", () => isStreamed || !source.has_pictures || video.videoWidth || fallBack(), { signal });
  openFile(source.file);
}

/**
 * @param {Source} source
 * @param {AbortSignal} signal
 * @param {(error: unknown) => void} fail
 */
async function stream({ pieces, piece_seconds: seconds, piece_type: type, duration }, signal, fail) {
  if (!window.MediaSource?.isTypeSupported(type)) throw new Error("this browser plays neither its format nor H.264");
  const media = new MediaSource();
  video.src = URL.createObjectURL(media);
  await nextEvent(media, "sourceopen");
  URL.revokeObjectURL(video.src);
  media.duration = duration;
  const buffer = media.addSourceBuffer(type);
  const last = Math.max(0, Math.ceil(duration / seconds - 0.02) - 1);
  const pieceAt = (/** @type {number} */ time) => Math.max(0, Math.min(last, Math.floor(time / seconds)));
  // The browser drops pieces when it is short of memory, so it is asked what it has.
  const has = (/** @type {number} */ nth) => {
    const middle = (nth * seconds + Math.min(duration, (nth + 1) * seconds)) / 2;
    const ranges = Array.from({ length: buffer.buffered.length }, (_, at) => at);
    return ranges.some((at) => buffer.buffered.start(at) <= middle && middle <= buffer.buffered.end(at));
  };
  /** @type {Set<number>} Since the last seek. */
  const fetched = new Set();
  const append = async (/** @type {number} */ nth) => {
    fetched.add(nth);
    const bytes = await (await request(`${pieces}&n=${nth}`, { signal })).arrayBuffer();
    buffer.timestampOffset = buffer.appendWindowStart = nth * seconds;
    buffer.appendBuffer(bytes);
    await nextEvent(buffer, "updateend");
  };
  let isFilling = false;
  const fill = async () => {
    if (isFilling) return;
    isFilling = true;
    for (;;) {
      const ahead = Array.from({ length: PIECES_AHEAD }, (_, step) => pieceAt(video.currentTime + step * seconds));
      const nth = ahead.find((own) => !fetched.has(own) && !has(own));
      if (nth === undefined || signal.aborted) break;
      await append(nth);
    }
    if (!signal.aborted && has(last) && media.readyState === "open") media.endOfStream();
    isFilling = false;
  };

  await append(pieceAt(playing?.start ?? 0));
  if (video.readyState === HTMLMediaElement.HAVE_NOTHING) await nextEvent(video, "loadedmetadata");
  if (signal.aborted) return;
  video.addEventListener("seeking", () => fetched.clear(), { signal });
  for (const event of ["seeking", "timeupdate", "waiting"]) video.addEventListener(event, () => fill().catch(fail), { signal });
  // The pieces are on the page's own clock.
  opening = { firstPicture: null, startTime: 0, duration };
  seek();
}

openVideo = openSource;
