// The training dialog: progress, then the changed values and the setting to add.

import { byId, createButton, createElement, createRow, formatCount } from "./dom.js";

const MAX_ROWS = 100;
const TITLES = {
  running: "Training…",
  done: "The model is trained",
  failed: "Training failed",
  stopped: "Training was stopped",
};
const LABEL_CHECKS = { confirmed: "✓ as labelled", corrected: "✗ not as labelled" };

export function renderTraining({ training, model, pages }, openPage) {
  const { status, stage, progress, log, report, is_saved: isSaved, changes } = training;
  const isRunning = status === "running";
  const summary = createElement("summary", {}, "The output of structor-train");
  const sections = isRunning
    ? [createElement("p", {}, stage), createElement("progress", { value: progress })]
    : [
        isSaved
          ? createUsage(model)
          : createElement("p", {}, "No model was written. Your labels are saved."),
        status === "done" && createChanges(changes, pages, openPage),
        log.length > 0 && createElement("pre", { className: status }, log.join("\n")),
        report && createElement("details", {}, summary, createElement("pre", {}, report)),
      ];
  byId("training-title").textContent = TITLES[status];
  byId("training-body").replaceChildren(...sections.filter(Boolean));
  if (!isRunning && document.activeElement === byId("stop-training")) byId("close-training").focus();
  byId("stop-training").hidden = !isRunning;
  byId("close-training").textContent = isRunning ? "Keep labelling" : "Close";
}

function createUsage({ directory, setting, isConfigured }) {
  const copyButton = createButton("Copy", "", async () => {
    await navigator.clipboard.writeText(setting);
    copyButton.textContent = "Copied";
  });
  const content = isConfigured
    ? [createElement("p", {}, `Your settings name ${directory}, so the next crawl uses it.`)]
    : [
        createElement("p", {}, "For crawls to use it, add this line to settings.py:"),
        createElement("div", {}, createElement("code", {}, setting), copyButton),
      ];
  return createElement("section", { id: "usage" }, content);
}

function createChanges(changes, pages, openPage) {
  const pagesById = new Map(pages.map((page) => [page.id, page]));
  const rows = changes.slice(0, MAX_ROWS).map(({ page: id, field, before, after }) =>
    createRow("td", [
      createButton(pagesById.get(id).name, "", () => openPage(id, field)),
      field,
      createElement("del", {}, before || "none"),
      createElement("ins", {}, after || "none"),
      LABEL_CHECKS[pagesById.get(id).cells[field]?.status],
    ]),
  );
  const header = createRow("th", ["Page", "Field", "Before", "After", ""]);
  const changedCount = new Set(changes.map((change) => change.page)).size;
  const mismatchCount = pages.filter((page) => page.isCorrected).length;
  const title = changes.length
    ? `${formatCount(changes.length, "change")} on ${changedCount} of ${formatCount(pages.length, "page")}`
    : "No value changed";
  return createElement(
    "section",
    { id: "changes" },
    createElement("h3", {}, title),
    mismatchCount > 0 &&
      createElement(
        "p",
        { className: "warning" },
        `The model still differs from your labels on ${formatCount(mismatchCount, "page")}. `,
        "Check them in the table, or label more pages like them.",
      ),
    rows.length > 0 &&
      createElement("div", { className: "scroller" }, createElement("table", {}, header, rows)),
    changes.length > MAX_ROWS && createElement("p", {}, `And ${changes.length - MAX_ROWS} more.`),
  );
}
