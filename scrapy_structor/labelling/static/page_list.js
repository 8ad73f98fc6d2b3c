// The list of pages, and the site filter.

import { byId, createElement, replaceKeepingFocus } from "./dom.js";

/** A `selectedSite` of null keeps the user's selection. */
export function renderSiteFilter(pages, selectedSite) {
  const sites = [...new Set(pages.map((page) => page.site))].sort();
  const select = byId("site");
  if (!select.length) {
    // Directories differ at the end of their paths.
    const options = sites.map((site) => new Option(site.split("/").slice(-3).join("/"), site));
    if (sites.length > 1) options.unshift(new Option(`All ${sites.length} sites`, ""));
    select.append(...options);
  }
  if (sites.length > 1 && selectedSite !== null) select.value = selectedSite;
}

export function renderPageList(pages, pageId, openPage) {
  const list = byId("page-list");
  const createItem = (page) =>
    createElement(
      "button",
      { key: page.id, title: page.url, ariaCurrent: page.id === pageId, onclick: () => openPage(page.id) },
      createElement("b", {}, page.name || page.url),
      createElement(
        "small",
        { className: page.isComplete ? "complete" : "", title: page.reasons.join("\n") },
        describePage(page),
      ),
    );
  const createGroup = (title, members) =>
    members.length
      ? [createElement("h2", {}, `${title} · ${members.length}`), ...members.map(createItem)]
      : [];
  const previousId = list.querySelector("[aria-current=true]")?.key;
  replaceKeepingFocus(
    list,
    ...createGroup("Most useful first", pages.filter((page) => !page.isComplete)),
    ...createGroup("Labelled", pages.filter((page) => page.isComplete)),
  );
  if (pageId !== previousId) {
    list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }
}

function describePage(page) {
  if (!page.isComplete) return page.isPredicted ? page.reasons[0] : "No prediction yet";
  if (!page.isDetail) return "Not a detail page";
  return page.isCorrected && page.isPredicted ? "Corrected" : "Accepted";
}
