// Building elements. Strings only ever become text nodes.

/**
 * @template {HTMLElement} T
 * @param {string} id @param {new () => T} type
 * @returns {T}
 */
function byId(id, type) {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`the page lacks #${id}`);
}

/**
 * Spells out control and direction characters, which would hide or reorder text.
 * @param {string} text
 */
function visible(text) {
  const spelt = (/** @type {string} */ c) => `\\u{${c.charCodeAt(0).toString(16)}}`;
  return text.replace(/(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, spelt);
}

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {string} classes @param {(Child | Child[])[]} children
 */
function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  for (const child of children.flat()) {
    if (child) made.append(typeof child === "string" ? visible(child) : child);
  }
  return made;
}

/** What the page shows is in the URL's fragment, so that a link shows the same. */
function currentState() {
  return new URLSearchParams(location.hash.slice(1));
}

/**
 * The fragment of the present state with one value changed. An empty value is left out.
 * @param {string} name @param {string} value
 */
function fragmentWith(name, value) {
  const state = currentState();
  if (value) state.set(name, value);
  else state.delete(name);
  return `#${state}`;
}

/** @param {Case} item */
function linkTo(item) {
  const link = element("a", "", item.id);
  link.href = fragmentWith("case", item.id);
  return link;
}
