// The view state, and the handlers of keys and buttons. The server stores the labels.

import { getJson, postJson } from "./api.js";
import { byId, createElement, formatCount, setFieldColor } from "./dom.js";
import { ABSENT_MARKER, getInput, renderFields, scrollToActiveField } from "./fields.js";
import { PageFrame, createRangePick } from "./frame.js";
import { openOverrideDialog } from "./overrides.js";
import { renderPageList, renderSiteFilter } from "./page_list.js";
import { renderTable } from "./table.js";
import { renderTraining } from "./training.js";

const POLL_INTERVAL_MS = 500;
const DOUBLE_PRESS_MS = 400;

let overview; // of all pages
let details; // of the open page, by field name
let pageId = location.hash.slice(1); // of the open page
let renderedPageId; // lags behind `pageId` while a page loads
let lastSubmitTime = -Infinity; // of a page's labels, if no other action has followed
let activeName; // of the field that a click corrects
let alternatives = [];
let siteFilter = "";
let isTableView = false;
let isEditing = false;
let isInputPending = false; // E was pressed, and the text box is not rendered yet
let renderedTraining;
let isResultPending = false; // a training has ended, and its dialog has yet to open
let pollTimer;
const skippedIds = new Set();
const styledSites = new Set(); // those with "Load styles and images" checked

const frame = new PageFrame(byId("frame"), { onPick: applyPick, onKey: handleKey });
const trainingDialog = byId("training");

const getPage = () => overview?.pages.find((page) => page.id === pageId);
const getSitePages = (site) => overview.pages.filter((page) => !site || page.site === site);
const getFieldNames = () => overview.fields.map((field) => field.name);
const getActiveField = () => overview.fields.find((field) => field.name === activeName);

// Actions run in sequence, so that a fast key press sees the result of the previous one.
let actionQueue = Promise.resolve();
let pendingCount = 0;

function enqueue(action, isPoll = false) {
  if (!isPoll) lastSubmitTime = -Infinity;
  document.body.ariaBusy = ++pendingCount > 0;
  actionQueue = actionQueue
    .then(action)
    .catch((error) => showMessage(error.message))
    .then(() => refresh(isPoll))
    .catch((error) => showMessage(error.message))
    .finally(() => (document.body.ariaBusy = --pendingCount > 0));
}

/** Saves an edited value first. If the server rejects it, `action` does not run. */
function enqueueAfterInput(action) {
  enqueue(async () => {
    const input = isEditing && getInput();
    if (input && input.value !== input.defaultValue) await saveInput();
    isEditing = false;
    await action();
  });
}

/** Runs `action` only if the page that is rendered now is still open by then. */
function enqueueForPage(action, schedule = enqueue) {
  const id = renderedPageId;
  if (id && !isTableView) schedule(() => id === pageId && action());
}

async function postChange(path, body) {
  const response = await postJson(`pages/${pageId}/${path}`, body);
  showMessage("");
  [alternatives, isEditing] = [[], false];
  return response;
}

const postLabel = (name, body) => postChange(`fields/${encodeURIComponent(name)}`, body);

async function saveInput() {
  await postLabel(activeName, { cell: getInput().value.trim() || ABSENT_MARKER });
  details[activeName] = (await getJson(`pages/${pageId}`))[activeName];
}

function showMessage(text) {
  Object.assign(byId("message"), { textContent: text, hidden: !text });
}

async function refresh(isPoll) {
  clearTimeout(pollTimer);
  const previous = JSON.stringify([overview?.pages, pageId]);
  overview = await getJson("overview");
  if (overview.error) showMessage(overview.error);
  if (!getPage()) setPage(overview.pages.find((page) => page.isPredicted || overview.error)?.id);
  renderLayout();
  if (overview.progress !== null || overview.training?.status === "running") {
    pollTimer = setTimeout(() => enqueue(null, true), POLL_INTERVAL_MS);
  }
  // Rendering again would interrupt a drag.
  if (isPoll && JSON.stringify([overview.pages, pageId]) === previous) return;
  renderSiteFilter(overview.pages, pendingCount > 1 ? null : siteFilter);
  renderPageList(getSitePages(siteFilter), pageId, openPage);
  if (!getPage()) return;
  if (!isTableView) return renderPage(isPoll);
  const site = (byId("table-site").textContent = siteFilter || getPage().site);
  renderTable(overview.fields, getSitePages(site), openPage);
}

function renderLayout() {
  const { pages, training, progress, labelsPath, sampleNote } = overview;
  const complete = pages.filter((page) => page.isComplete);
  const isRunning = training?.status === "running";
  const isReady =
    complete.length >= overview.minTrainingPages && complete.some((page) => page.isCorrected);
  byId("vertical").textContent = overview.vertical;
  byId("status").title = labelsPath;
  byId("status").textContent =
    `${formatCount(complete.length, "page")} labelled in ${labelsPath.split(/[\\/]/).at(-1)}`;
  byId("undo").disabled = !overview.canUndo;
  Object.assign(byId("train"), {
    disabled: isRunning || !overview.hasValues,
    className: isReady ? "primary" : "",
    title: `Runs structor-train, which writes ${overview.model.directory}`,
  });
  byId("last-training").hidden = !training;
  byId("last-training").textContent = isRunning ? "Training…" : "Last training";
  Object.assign(byId("sample-note"), { textContent: sampleNote, hidden: !sampleNote });
  byId("progress").hidden = progress === null;
  byId("progress").lastElementChild.value = progress;
  byId("page-view").hidden = byId("show-table").ariaSelected = isTableView;
  byId("table-view").hidden = byId("show-page").ariaSelected = !isTableView;
  byId("page-view").inert = !getPage();
  // Rendered only on a change, to keep its scroll position.
  if (training && JSON.stringify(training) !== renderedTraining) {
    isResultPending = Boolean(renderedTraining) && !isRunning;
    renderedTraining = JSON.stringify(training);
    renderTraining(overview, openPage);
  }
  if (isResultPending && !isEditing) openTrainingDialog();
}

function openTrainingDialog() {
  isResultPending = false;
  if (trainingDialog.open) return;
  // Closing would return the focus to Train, and Enter would then start it again.
  document.activeElement.blur();
  trainingDialog.showModal();
}

async function renderPage(isPoll) {
  const { id, url, site, isPredicted, isDetail, isComplete, isLabelled } = getPage();
  const [response, isNewPage] = await Promise.all([
    getJson(`pages/${id}`),
    frame.load(`/view/${id}${styledSites.has(site) ? "?styles" : ""}`),
  ]);
  // A poll that changes only other pages must not interrupt a drag.
  const isUnchanged = isPoll && !isNewPage && JSON.stringify(response) === JSON.stringify(details);
  [details, renderedPageId] = [response, id];
  activeName ??= findLeastConfidentField();

  Object.assign(byId("url"), { textContent: url, title: url });
  if (/^https?:/.test(url)) byId("url").href = url;
  else byId("url").removeAttribute("href");
  byId("load-styles").checked = styledSites.has(site);
  byId("page-notice").hidden = isDetail;
  byId("page-notice").textContent = isComplete
    ? "Labelled as not a detail page."
    : isPredicted
      ? "The model predicts that this is not a detail page. If it is one, pick a value."
      : "The model has not run on this page yet.";
  byId("accept").disabled = !isPredicted;
  byId("accept").replaceChildren(
    isComplete ? "Next page" : isDetail ? "Accept these values" : "Accept: not a detail page",
    createElement("kbd", {}, "Enter"),
  );
  byId("non-detail").disabled = !isDetail && isPredicted;
  byId("clear").hidden = !isLabelled;
  renderPrompt();
  renderFieldPanel();
  if (isUnchanged) return;
  if (isNewPage || !isPoll) scrollToActiveField();
  frame.highlightFields(
    overview.fields.map((field) => ({
      ...field,
      ...details[field.name],
      isActive: field.name === activeName,
    })),
  );
  if (isNewPage) frame.scrollToField(overview.nameField, ...getFieldNames());
}

function renderFieldPanel() {
  if (isEditing && getInput()) return; // rendering again would lose the typed text
  renderFields(
    { fields: overview.fields, page: getPage(), details, activeName, alternatives, isEditing },
    { activateField, setLabel, setEditing, submitInput, editOverride },
  );
}

/** A required field that is empty on the whole site counts as the least confident. */
function findLeastConfidentField() {
  const { site, cells } = getPage();
  const isAlwaysEmpty = (name) =>
    getSitePages(site).every(({ cells }) => !cells[name].value && cells[name].status === "predicted");
  const getConfidence = ({ name, isOptional }) =>
    cells[name].confidence ?? (!isOptional && isAlwaysEmpty(name) ? 0 : 1);
  return overview.fields.toSorted((a, b) => getConfidence(a) - getConfidence(b))[0].name;
}

function renderPrompt() {
  const { isList, isLongText } = getActiveField();
  const unit = isList ? "an entry" : isLongText && "a block";
  const effect = unit ? `adds or removes ${unit}` : "extends it";
  byId("prompt").replaceChildren(
    "To correct ",
    createElement("b", {}, activeName),
    `, click its ${isLongText ? "container" : "text"} or drag over it. `,
    createElement("small", {}, `Shift-click ${effect}. Space scrolls.`),
  );
  setFieldColor(byId("prompt"), getFieldNames().indexOf(activeName));
}

function setPage(id) {
  [pageId, alternatives, isEditing] = [id, [], false];
  if (id) history.replaceState(null, "", `#${id}`);
}

function openPage(id, fieldName) {
  trainingDialog.close();
  enqueueAfterInput(() => {
    showMessage("");
    setPage(id);
    [isTableView, activeName] = [false, fieldName ?? activeName];
  });
  if (fieldName) enqueue(() => frame.scrollToField(fieldName));
}

async function openNextPendingPage() {
  overview = await getJson("overview");
  const pending = getSitePages(siteFilter).filter((page) => !page.isComplete && page.id !== pageId);
  const next = pending.find((page) => !skippedIds.has(page.id)) ?? pending[0];
  if (next) setPage(next.id);
  else showMessage("No other offered page is unlabelled.");
}

function stepPage(offset) {
  enqueueAfterInput(() => {
    const pages = getSitePages(siteFilter);
    if (offset > 0) skippedIds.add(pageId);
    showMessage("");
    setPage(pages.at((pages.indexOf(getPage()) + offset) % pages.length).id);
  });
}

/** Without a `name`, it moves by `offset` from the field that is active by then. */
function activateField(name, offset = 0) {
  enqueueAfterInput(() => {
    const names = getFieldNames();
    const target = name ?? names.at((names.indexOf(activeName) + offset) % names.length);
    if (target !== activeName) [activeName, alternatives] = [target, []];
    frame.scrollToField(target);
  });
}

function setLabel(name, cell) {
  // Other fields' suggestions can be clicked while a value is being edited.
  enqueueForPage(() => postLabel(name, { cell }), name === activeName ? enqueue : enqueueAfterInput);
}

function setEditing(isEnabled) {
  const id = renderedPageId;
  isInputPending = isEnabled;
  enqueue(() => {
    [isEditing, isInputPending] = [isEnabled && id === pageId, false];
    renderFieldPanel();
  });
}

function submitInput() {
  enqueueForPage(() => isEditing && saveInput());
}

function editOverride() {
  const onSave = (message) => enqueue(() => showMessage(message));
  enqueueForPage(
    () => openOverrideDialog(overview, getPage(), activeName, details[activeName].inputText, onSave),
    enqueueAfterInput,
  );
}

function applyPick(pick, isAdditive) {
  enqueueForPage(async () => {
    const { isList, isLongText } = getActiveField();
    const spans = details[activeName].highlights.filter((highlight) => "node" in highlight);
    if (isAdditive && (isList || isLongText)) pick.toggle = true;
    else if (isAdditive && pick.point) pick = createRangePick([...spans, frame.getNodeSpan(pick.point[0])]);
    const response = await postLabel(activeName, { pick });
    alternatives = response.alternatives.map((texts) => ({ source: "Or", texts }));
  }, isAdditive ? enqueueAfterInput : enqueue);
}

/** For the actions that open the next page, which a double press would label too. */
function submitPage(action, schedule) {
  if (performance.now() - lastSubmitTime < DOUBLE_PRESS_MS) return;
  enqueueForPage(action, schedule);
  lastSubmitTime = performance.now();
}

const acceptPage = () =>
  submitPage(async () => {
    const texts = Object.fromEntries(getFieldNames().map((name) => [name, details[name].texts]));
    const { errors } = await postChange("accept", texts);
    await (errors.length ? showMessage(errors.join("\n")) : openNextPendingPage());
  }, enqueueAfterInput);
const markNonDetail = () =>
  submitPage(() => postChange("non-detail").then(openNextPendingPage), enqueue);
const setTableView = (isEnabled) => enqueueAfterInput(() => (isTableView = isEnabled));
const undoChange = () =>
  enqueue(async () => {
    setPage((await postJson("undo")).page);
    showMessage("");
  });

async function startTraining() {
  await postJson("training/start");
  byId("training-body").replaceChildren();
  renderedTraining = "starting";
  openTrainingDialog();
}

/** By `fraction` of the visible height. */
function scrollView(fraction) {
  const view = isTableView ? byId("table-scroller") : frame.scrollingElement;
  const distance = Math.min(Math.abs(fraction) * view.clientHeight, view.scrollHeight);
  view.scrollBy({ top: Math.sign(fraction) * distance, behavior: "instant" });
}

const SCROLL_FRACTIONS = {
  " ": 0.85,
  "shift+ ": -0.85,
  pagedown: 0.85,
  pageup: -0.85,
  "shift+arrowdown": 0.1,
  "shift+arrowup": -0.1,
  end: Infinity,
  home: -Infinity,
};
const GLOBAL_SHORTCUTS = { t: () => setTableView(!isTableView), u: undoChange };
const PAGE_SHORTCUTS = {
  enter: acceptPage,
  n: markNonDetail,
  x: () => enqueueForPage(() => postLabel(activeName, { cell: ABSENT_MARKER })),
  e: () => setEditing(true),
  o: editOverride,
  arrowright: () => stepPage(1),
  arrowleft: () => stepPage(-1),
  arrowdown: () => activateField(null, 1),
  arrowup: () => activateField(null, -1),
};

/** Whether the focused control handles `key` itself. */
function isControlKey(control, key) {
  const others = { enter: "a, button, select", " ": "button, input, select" }[key] ?? "select";
  return control === getInput() || control.matches(others);
}

function handleKey(event) {
  const key = event.key.toLowerCase();
  // A held Enter would accept unseen pages, on a focused button too.
  if (event.repeat && key === "enter") return event.preventDefault();
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (document.querySelector("dialog[open]") || !getPage() || hasModifier) return;
  if (key === "escape" && event.target !== getInput()) return event.target.blur();
  if (isControlKey(event.target, key) || isInputPending) return;
  const fraction = SCROLL_FRACTIONS[event.shiftKey ? `shift+${key}` : key];
  if (fraction) {
    event.preventDefault();
    return scrollView(fraction);
  }
  const digitAction = /^[1-9]$/.test(key) && (() => activateField(getFieldNames()[key - 1]));
  const action = GLOBAL_SHORTCUTS[key] ?? (!isTableView && (PAGE_SHORTCUTS[key] ?? digitAction));
  if (!action) return;
  event.preventDefault();
  event.target.blur(); // so that the next Enter accepts the page
  if (!event.repeat) action();
}

const CLICK_HANDLERS = {
  accept: acceptPage,
  undo: undoChange,
  "non-detail": markNonDetail,
  skip: () => stepPage(1),
  clear: () => enqueueForPage(() => postChange("clear")),
  "show-page": () => setTableView(false),
  "show-table": () => setTableView(true),
  train: () => enqueueAfterInput(startTraining),
  "last-training": openTrainingDialog,
  "stop-training": () => enqueue(() => postJson("training/stop")),
  "close-training": () => trainingDialog.close(),
  message: () => showMessage(""),
};
for (const [id, handler] of Object.entries(CLICK_HANDLERS)) byId(id).addEventListener("click", handler);

// A control that was set with the mouse loses the focus, so that Enter still accepts
// the page. One that was set with the keyboard keeps it.
let isUsingPointer = false;
document.addEventListener("pointerdown", () => (isUsingPointer = true));
document.addEventListener("keydown", () => (isUsingPointer = false));
document.addEventListener("change", ({ target }) => {
  if (isUsingPointer && target !== getInput()) target.blur();
});

byId("site").addEventListener("change", ({ target: { value } }) => {
  enqueueAfterInput(() => {
    siteFilter = value;
    setPage(getSitePages(value)[0].id);
  });
});
byId("load-styles").addEventListener("change", ({ target }) => {
  styledSites[target.checked ? "add" : "delete"](getPage().site);
  enqueue();
});
// By the second click of a double-click, another page or button is under the pointer.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && !event.target.closest("#skip, #undo, th")) event.stopPropagation();
  },
  { capture: true },
);
window.addEventListener("beforeunload", (event) => {
  if (getInput()?.value !== getInput()?.defaultValue) event.preventDefault();
});
// A clicked button takes no focus, so that Enter still accepts the page.
document.addEventListener("mousedown", (event) => {
  if (event.target.closest("button")) event.preventDefault();
});
document.addEventListener("keydown", handleKey);
// Another program may have changed the labels file meanwhile.
document.addEventListener("visibilitychange", () => document.hidden || enqueue());
enqueue();
