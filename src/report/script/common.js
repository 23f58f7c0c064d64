// The files of this folder are joined into one script, this one first. Text only ever goes in through `textContent`.
"use strict";

/**
 * @param {string} selector
 * @param {ParentNode} root
 */
function all(selector, root = document) {
  return /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
}

/**
 * An element that the page is known to have.
 * @param {string} selector
 * @param {ParentNode} root
 */
function one(selector, root = document) {
  return /** @type {HTMLElement} */ (root.querySelector(selector));
}

/**
 * @param {EventTarget | null} target
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
function closest(target, selector) {
  return target instanceof Element ? target.closest(selector) : null;
}

/** @param {number} seconds */
function clock(seconds) {
  const two = (/** @type {number} */ number) => String(Math.floor(number)).padStart(2, "0");
  const rest = `${two((seconds / 60) % 60)}:${two(seconds % 60)}`;
  return seconds >= 3600 ? `${Math.floor(seconds / 3600)}:${rest}` : rest.replace(/^0/, "");
}

/**
 * A timeline's line of that class, made on first use.
 * @param {HTMLElement} track
 * @param {string} className
 */
function marker(track, className) {
  return all(`.${className}`, track)[0] ?? track.appendChild(Object.assign(document.createElement("i"), { className }));
}
