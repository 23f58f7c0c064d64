// Finding typed words in a text, by the rules of `text/phrase/folding.rs`: case, accents, apostrophes and the width
// of letters do not count, and neither does which punctuation parts two words.

/** A character with the marks, or the rest of the Korean syllable, that belong to it. */
const CHARACTER = /[^][\p{M}\u1160-\u11ff\uff9e\uff9f]*/gu;
const FIRST_CHARACTER = new RegExp(CHARACTER.source, "u");
/** The marks of the scripts of India and East Asia are parts of their letters. */
const ACCENT = /(?=\p{M})[\0-\u06ff]/gu;
const APOSTROPHE_OR_INVISIBLE = /['’`´ʹ-ʽ\u0640\p{Cf}\p{Variation_Selector}]/gu;
const PARTING = /(?![#%&@])[\p{P}\s]/gu;
/** In these scripts a space, as where two cues meet, parts nothing. */
const UNSPACED = /[\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\p{sc=Han}\p{sc=Hangul}]/u;

/**
 * @typedef {object} Folded
 * @property {string} text
 * @property {number[]} origins Where each unit of `text` comes from.
 */

/** @type {Map<string, string>} */
const foldedCharacters = new Map();

/** @param {string} character */
function foldCharacter(character) {
  let folded = foldedCharacters.get(character);
  if (folded === undefined) {
    // Going by way of upper case unites ß with ss, and ς with σ.
    const lower = character.replace(APOSTROPHE_OR_INVISIBLE, "").normalize("NFKD").toLowerCase().toUpperCase().toLowerCase();
    folded = lower.replace(ACCENT, "").replace(APOSTROPHE_OR_INVISIBLE, "").replace(PARTING, " ").normalize("NFC");
    foldedCharacters.set(character, folded);
  }
  return folded;
}

/**
 * @param {string} source
 * @param {boolean} joins Drop the punctuation inside a word too, so that `email` is `e-mail`.
 * @returns {Folded}
 */
function fold(source, joins) {
  let text = "";
  /** @type {number[]} */
  const origins = [];
  let [isParted, takesSpace] = [false, false];
  for (const { 0: character, index } of source.matchAll(CHARACTER)) {
    for (const letter of foldCharacter(character)) {
      if (letter === " ") {
        isParted ||= !joins || !character.trim();
        continue;
      }
      const isSpaced = !UNSPACED.test(letter);
      const added = isParted && takesSpace && isSpaced ? ` ${letter}` : letter;
      [isParted, takesSpace] = [false, isSpaced];
      text += added;
      while (origins.length < text.length) origins.push(index);
    }
  }
  return { text, origins };
}

/**
 * @typedef {object} Term
 * @property {string} text Folded.
 * @property {boolean} joins
 */

/**
 * Marks the terms in an element that holds only text, and no others.
 * @param {HTMLElement} element
 * @param {Term[]} terms
 */
function markTerms(element, terms) {
  const source = element.textContent ?? "";
  const isMarked = new Uint8Array(source.length + 1);
  for (const term of terms) {
    const { text, origins } = fold(source, term.joins);
    for (let at = text.indexOf(term.text); at >= 0; at = text.indexOf(term.text, at + term.text.length)) {
      const last = origins[at + term.text.length - 1];
      isMarked.fill(1, origins[at], last + (source.slice(last).match(FIRST_CHARACTER)?.[0].length ?? 0));
    }
  }
  const pieces = document.createDocumentFragment();
  for (let start = 0, end = 1; end <= source.length; end++) {
    if (end < source.length && isMarked[end] === isMarked[start]) continue;
    const textContent = source.slice(start, end);
    pieces.append(isMarked[start] ? Object.assign(document.createElement("mark"), { textContent }) : textContent);
    start = end;
  }
  element.replaceChildren(pieces);
}
