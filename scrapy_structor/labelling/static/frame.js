// The sandboxed page. It runs no script, so its highlights and clicks are handled here.
// Offsets count code points, as the server's do.

import { setFieldColor } from "./dom.js";

export class PageFrame {
  #frame;
  #url;
  #highlights = new Map(); // elements, by field name

  constructor(frame, { onPick, onKey }) {
    this.#frame = frame;
    // A double-click that opens this page from the table must not pick a text on it.
    let startedInFrame = false;
    document.addEventListener("mousedown", () => (startedInFrame = false));
    frame.addEventListener("load", () => {
      const page = this.#document;
      page.addEventListener("keydown", onKey);
      page.addEventListener("mousedown", (event) => {
        if (event.detail <= 1) startedInFrame = true;
        // No click may extend the last selection.
        if (event.shiftKey) event.preventDefault();
        else page.getSelection().removeAllRanges();
      });
      page.addEventListener("mouseup", (event) => {
        const isAdditive = event.shiftKey || event.ctrlKey || event.metaKey;
        // The second click of a double-click would toggle the entry back.
        if (event.button !== 0 || !startedInFrame || (isAdditive && event.detail > 1)) return;
        const pick = this.#readSelection() ?? this.#readClick(event);
        if (pick) onPick(pick, isAdditive);
      });
    });
  }

  get #document() {
    return this.#frame.contentDocument;
  }

  get scrollingElement() {
    return this.#document.scrollingElement;
  }

  /** Resolves to false if `url` is already loaded. */
  async load(url) {
    if (url === this.#url) return false;
    this.#url = url;
    await new Promise((resolve) => {
      this.#frame.addEventListener("load", resolve, { once: true });
      this.#frame.contentWindow.location.replace(url); // adds no history entry
    });
    return true;
  }

  /** `fields` are `{name, highlights, isActive, isLongText}`, in the vertical's order. */
  highlightFields(fields) {
    for (const element of this.#document.querySelectorAll("s-highlight")) {
      const parent = element.parentNode;
      element.replaceWith(...element.childNodes);
      parent.normalize();
    }
    const nodes = this.#document.querySelectorAll("[data-node]");
    const nodesByIndex = new Map([...nodes].map((node) => [Number(node.dataset.node), node]));
    fields.forEach(({ name, highlights, isActive, isLongText }, index) => {
      if (isActive) this.#document.body.toggleAttribute("data-long-text", isLongText);
      const elements = highlights.flatMap((highlight) =>
        this.#findRanges(highlight, nodesByIndex).map((range) => {
          const element = setFieldColor(this.#document.createElement("s-highlight"), index);
          element.dataset.field = name;
          element.toggleAttribute("data-active", isActive);
          range.surroundContents(element);
          return element;
        }),
      );
      elements.at(-1)?.setAttribute("data-last", "");
      this.#highlights.set(name, elements);
    });
  }

  /** Scrolls to the first of these fields with a highlight, unless it is in view. */
  scrollToField(...names) {
    const target = names.map((name) => this.#highlights.get(name)?.[0]).find(Boolean);
    const box = target?.getBoundingClientRect();
    if (box && (box.top < 0 || box.bottom > 0.9 * this.#frame.clientHeight)) {
      this.#frame.contentWindow.scrollBy(0, box.top - 0.2 * this.#frame.clientHeight);
    }
  }

  getNodeSpan(node) {
    const { textContent } = this.#document.querySelector(`[data-node="${node}"]`);
    return { node, start: 0, end: [...textContent].length };
  }

  #findRanges(highlight, nodesByIndex) {
    if ("node" in highlight) {
      const node = nodesByIndex.get(highlight.node);
      return node ? this.#findTextRanges(node, highlight) : [];
    }
    const [[type, index]] = Object.entries(highlight);
    return [...this.#document.querySelectorAll(`[data-${type}="${index}"]`)].map((element) => {
      const range = this.#document.createRange();
      range.selectNode(element);
      return range;
    });
  }

  /** Another field's highlight may have split the text already. */
  #findTextRanges(node, { start, end }) {
    const characters = [...node.textContent];
    let [from, to] = [start, end].map((offset) => characters.slice(0, offset).join("").length);
    const walker = this.#document.createTreeWalker(node, NodeFilter.SHOW_TEXT);
    const ranges = [];
    for (let text; (text = walker.nextNode()); from -= text.length, to -= text.length) {
      if (Math.max(from, 0) < Math.min(to, text.length)) {
        const range = this.#document.createRange();
        range.setStart(text, Math.max(from, 0));
        range.setEnd(text, Math.min(to, text.length));
        ranges.push(range);
      }
    }
    return ranges;
  }

  #readClick({ target, clientX, clientY }) {
    const clicked = target.closest?.("[data-node], [data-property], [data-element]");
    const { node, property, element } = clicked?.dataset ?? {};
    if (property) return { property: Number(property) };
    if (node) {
      const caret = this.#document.caretPositionFromPoint?.(clientX, clientY);
      const offset = caret ? this.#getOffset(clicked, caret.offsetNode, caret.offset) : 0;
      return { point: [Number(node), offset] };
    }
    if (!element) return null;
    // The space between texts picks a container, which only long text can be.
    const isLeaf = !clicked.querySelector("[data-node], [data-element]");
    const isPickable = isLeaf
      ? clicked.tagName === "IMG" || clicked.textContent
      : this.#document.body.hasAttribute("data-long-text");
    return isPickable ? { element: Number(element) } : null;
  }

  #readSelection() {
    const selection = this.#document.getSelection();
    if (selection.isCollapsed) return null;
    const range = selection.getRangeAt(0);
    const spans = [...this.#document.querySelectorAll("[data-node]")]
      .filter((node) => range.intersectsNode(node))
      .map((node) => ({
        node: Number(node.dataset.node),
        start: this.#getOffset(node, range.startContainer, range.startOffset),
        end: this.#getOffset(node, range.endContainer, range.endOffset),
      }))
      .filter(({ start, end }) => start < end);
    selection.removeAllRanges();
    return spans.length ? createRangePick(spans) : null;
  }

  /** The length of the text of `node` that precedes the point. */
  #getOffset(node, container, offset) {
    const range = this.#document.createRange();
    range.selectNodeContents(node);
    if (range.comparePoint(container, offset) <= 0) range.setEnd(container, offset);
    return [...range.toString()].length;
  }
}

/** The pick from the start of the first of `spans` to the end of the last. */
export function createRangePick(spans) {
  const first = spans.toSorted((a, b) => a.node - b.node || a.start - b.start)[0];
  const last = spans.toSorted((a, b) => a.node - b.node || a.end - b.end).at(-1);
  return { range: [[first.node, first.start], [last.node, last.end]] };
}
