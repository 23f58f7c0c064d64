// Keeping a page current. It fetches itself again, and its `data-live` parts take on what has changed.

const RETRY_MS = 3000;
let pollTimer = 0;
/** @type {WeakMap<Element, string>} Each part as the server last sent it. Scripts and the person change it after that. */
const sentParts = new WeakMap(all("[data-live]").map((part) => [part, part.outerHTML]));

/**
 * Keeps the nodes that it can, and with them the focus, the scroll position and loaded pictures.
 * @param {ChildNode} shown
 * @param {ChildNode} sent
 */
function morph(shown, sent) {
  if (shown.isEqualNode(sent)) return;
  if (!(shown instanceof Element && sent instanceof Element && shown.tagName === sent.tagName)) return shown.replaceWith(sent);
  for (const name of shown.getAttributeNames()) if (name !== "open" && !sent.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of sent.attributes) if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  const [old, fresh] = [[...shown.childNodes], [...sent.childNodes]];
  fresh.forEach((node, nth) => (old[nth] ? morph(old[nth], node) : shown.append(node)));
  old.slice(fresh.length).forEach((node) => node.remove());
}

async function refresh() {
  clearTimeout(pollTimer);
  const text = await fetch(location.href).then((response) => response.text()).catch(() => null);
  if (text === null) {
    toast(UNREACHABLE);
    return pollAfter(RETRY_MS);
  }
  const page = new DOMParser().parseFromString(text, "text/html");
  const parts = all("[data-live]").map((part) => ({ part, sent: page.getElementById(part.id) }));
  // It has become another kind of page, as a question does when its answer comes.
  if (parts.some(({ sent }) => !sent)) return location.reload();
  for (const { part, sent } of parts) {
    if (!sent || sentParts.get(part) === sent.outerHTML) continue;
    sentParts.set(part, sent.outerHTML);
    morph(part, sent);
  }
  if (watched) showMarks();
  pollAfter(Number(one("main", page).dataset.poll));
}

/** @param {number} milliseconds Not a number if the page will not change. */
function pollAfter(milliseconds) {
  clearTimeout(pollTimer);
  if (milliseconds) pollTimer = setTimeout(() => (document.hidden ? pollAfter(milliseconds) : refresh()), milliseconds);
}

pollAfter(Number(one("main").dataset.poll));
