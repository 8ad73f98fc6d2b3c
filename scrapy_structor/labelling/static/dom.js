// DOM helpers. Page text only ever becomes a text node or a property, never HTML.

export const byId = (id) => document.getElementById(id);

/** Falsy children are omitted. */
export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export function createButton(text, shortcut, onclick) {
  const hint = shortcut && createElement("kbd", {}, shortcut);
  return createElement("button", { onclick, key: text }, text, hint);
}

export const createRow = (tag, cells) =>
  createElement("tr", {}, cells.map((cell) => createElement(tag, {}, cell)));

/** If a replaced button had the focus, the new one with the same `key` gets it. */
export function replaceKeepingFocus(container, ...children) {
  const focusedKey = container.contains(document.activeElement) && document.activeElement.key;
  container.replaceChildren(...children);
  const buttons = focusedKey ? [...container.querySelectorAll("button")] : [];
  buttons.find(({ key }) => key === focusedKey)?.focus({ preventScroll: true });
}

export const formatCount = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const formatPercent = (fraction) => `${Math.round(100 * fraction)}%`;

const HUES = [48, 200, 130, 325, 22, 265, 172, 0, 85];

export function setFieldColor(element, fieldIndex) {
  element.style.setProperty("--hue", HUES[fieldIndex % HUES.length]);
  return element;
}
