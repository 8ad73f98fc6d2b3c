// The panel with the open page's fields.

import {
  byId,
  createButton,
  createElement,
  formatPercent,
  replaceKeepingFocus,
  setFieldColor,
} from "./dom.js";

export const ABSENT_MARKER = "(none)";
const STATUS_TEXTS = { overridden: "override", confirmed: "✓ confirmed", corrected: "✎ corrected" };

/** `alternatives` are the other values that the last click may have meant. */
export function renderFields({ fields, page, details, activeName, alternatives, isEditing }, actions) {
  const items = fields.map((field, index) => {
    const { name } = field;
    const [cell, detail, isActive] = [page.cells[name], details[name], name === activeName];
    const suggestions = [...(isActive ? alternatives : []), detail.suggestion].filter(Boolean);
    const warnings = [cell.outlier && `${cell.outlier}.`, detail.error].filter(Boolean);
    const item = createElement(
      "li",
      { className: cell.status, ariaCurrent: isActive, onclick: () => actions.activateField(name) },
      createElement(
        "h3",
        { title: field.description },
        index < 9 && createElement("kbd", {}, `${index + 1}`),
        createElement("span", {}, name),
        detail.typed.length > 1 && createElement("small", {}, `${detail.typed.length} entries`),
        createBadge(cell, detail),
      ),
      isActive && isEditing ? createInput(field, detail, actions) : createValue(detail),
      listNotes(cell, detail).map((text) => createElement("small", {}, text)),
      warnings.map((text) => createElement("small", { className: "warning" }, text)),
      suggestions.map((entry) => createSuggestion(entry, () => actions.setLabel(name, entry.texts))),
      isActive && createToolbar(name, cell, actions),
    );
    item.dataset.field = name;
    for (const control of item.querySelectorAll("button, input, textarea")) {
      control.addEventListener("click", (event) => event.stopPropagation());
    }
    return setFieldColor(item, index);
  });
  replaceKeepingFocus(byId("fields"), ...items);
  getInput()?.focus();
  getInput()?.select();
}

/** The active field's text box, while its value is being edited. */
export const getInput = () => byId("fields").querySelector("input, textarea");

/** A field that is taller than the panel is shown from its top. */
export function scrollToActiveField() {
  const item = byId("fields").querySelector("[aria-current=true]");
  const isTall = item?.offsetHeight > byId("fields").clientHeight;
  item?.scrollIntoView({ block: isTall ? "start" : "nearest" });
}

function createBadge({ status, confidence, isUncertain }, { xpath }) {
  if (status in STATUS_TEXTS) return createElement("em", {}, STATUS_TEXTS[status]);
  if (confidence === null) return null;
  const title = `The model's confidence in the value at ${xpath}`;
  const className = isUncertain ? "uncertain" : "";
  return createElement("em", { className, title }, formatPercent(confidence));
}

function createValue({ typed, currency }) {
  const entries = typed.map((text) => createElement("span", {}, text, currency && ` ${currency}`));
  const placeholder = !typed.length && createElement("i", {}, "none");
  return createElement("div", { className: "value" }, entries, placeholder);
}

function listNotes({ status }, { texts, typed, propertyName }) {
  const sourceText = texts.join(" | ");
  return [
    sourceText !== typed.join(" | ") && `Parsed from “${sourceText}”`,
    propertyName && status === "predicted" && `From structured data: ${propertyName}`,
  ].filter(Boolean);
}

function createSuggestion({ source, texts }, onclick) {
  const text = texts.join(" | ");
  const lineCount = text.split("\n").length;
  const prefix = lineCount > 1 ? `${source} (${lineCount} lines): ` : `${source}: `;
  const properties = { key: text, className: "suggestion", title: `Use “${text}”`, onclick };
  return createElement("button", properties, createElement("i", {}, prefix), text);
}

function createInput({ name, isList, isLongText }, { inputText }, actions) {
  return createElement(isLongText ? "textarea" : "input", {
    ...(isLongText ? { rows: 10 } : { type: "text" }),
    defaultValue: inputText,
    ariaLabel: name,
    placeholder: isList ? "One | Another" : "As the page shows it",
    onkeydown(event) {
      if (event.isComposing) return;
      if (event.key === "Escape") actions.setEditing(false);
      if (event.key === "Enter" && !event.shiftKey) {
        event.preventDefault();
        actions.submitInput();
      }
    },
  });
}

function createToolbar(name, { status }, actions) {
  return createElement(
    "div",
    { className: "tools" },
    createButton("Absent", "X", () => actions.setLabel(name, ABSENT_MARKER)),
    createButton("Edit", "E", () => actions.setEditing(true)),
    createButton("Override", "O", actions.editOverride),
    ["confirmed", "corrected"].includes(status) &&
      createButton("Reset", "", () => actions.setLabel(name, null)),
  );
}
