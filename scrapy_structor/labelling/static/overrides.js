// The dialog that saves one field of one site to the STRUCTOR_OVERRIDES file.

import { getJson, postJson } from "./api.js";
import { byId, createRow, formatCount } from "./dom.js";

const PREVIEW_DELAY_MS = 250;

const dialog = byId("override");
const [type, query, regex, status] = ["type", "query", "regex", "status"].map((name) =>
  byId(`override-${name}`),
);
let context; // the arguments of `openOverrideDialog`, and the drafts by type
let previewTimer;

/** `onSave` receives a message once the file is written. */
export async function openOverrideDialog(overview, page, fieldName, valueText, onSave) {
  const path = `pages/${page.id}/overrides/${encodeURIComponent(fieldName)}`;
  const { entry } = await getJson(path);
  const drafts = { value: valueText, ...entry };
  context = { overview, fieldName, path, drafts, onSave };
  type.value = ["css", "xpath", "value"].find((name) => drafts[name]) ?? "disabled";
  regex.value = entry?.regex ?? "";
  dialog.querySelector("h2").textContent = `Override ${fieldName} on ${page.site}`;
  dialog.querySelector("p").textContent =
    `Save writes it to ${overview.overridesPath}, for all pages of the site.`;
  await changeType();
  document.activeElement.blur();
  dialog.showModal();
}

function readEntry() {
  if (type.value === "disabled") return { disabled: true };
  return { [type.value]: query.value, ...(!regex.hidden && regex.value && { regex: regex.value }) };
}

function changeType() {
  query.value = context.drafts[type.value] ?? "";
  query.hidden = type.value === "disabled";
  regex.hidden = !["css", "xpath"].includes(type.value);
  return renderPreview();
}

function showError(error) {
  Object.assign(status, { className: "warning", textContent: error.message });
  dialog.querySelector("table").replaceChildren();
}

async function renderPreview() {
  const entry = readEntry();
  const result = await postJson(`${context.path}/preview`, { entry }).catch((error) => error);
  if (JSON.stringify(entry) !== JSON.stringify(readEntry())) return; // a stale response
  if (result instanceof Error) return showError(result);
  const names = new Map(context.overview.pages.map((page) => [page.id, page.name]));
  const filledCount = result.filter(([, text]) => text).length;
  const textContent = `It gives a value on ${filledCount} of ${formatCount(result.length, "page")}:`;
  Object.assign(status, { className: "", textContent });
  const rows = result.map(([id, text]) => createRow("td", [names.get(id), text || "–"]));
  dialog.querySelector("table").replaceChildren(...rows);
}

/** An `entry` of null removes the override. */
async function saveEntry(entry) {
  const { overview, fieldName, path, onSave } = context;
  clearTimeout(previewTimer);
  try {
    await postJson(path, { entry });
  } catch (error) {
    return showError(error);
  }
  dialog.close();
  onSave(`${entry ? "Saved" : "Removed"} the override of ${fieldName} in ${overview.overridesPath}.`);
}

type.addEventListener("change", changeType);
for (const input of [query, regex]) {
  input.addEventListener("input", () => {
    context.drafts[type.value] = query.value;
    clearTimeout(previewTimer);
    previewTimer = setTimeout(renderPreview, PREVIEW_DELAY_MS);
  });
}
dialog.addEventListener("submit", (event) => {
  event.preventDefault();
  saveEntry(readEntry());
});
byId("remove-override").addEventListener("click", () => saveEntry(null));
byId("close-override").addEventListener("click", () => dialog.close());
