// The table of one site's items.

import { byId, createElement, formatPercent, replaceKeepingFocus, setFieldColor } from "./dom.js";

let sortField = null;

export function renderTable(fields, pages, openPage) {
  const items = pages.filter((page) => page.isDetail);
  const getKey = (page) => (sortField ? page.cells[sortField].value : page.url);
  items.sort((a, b) => getKey(a).localeCompare(getKey(b), undefined, { numeric: true }));

  const createHeading = ({ name }, index) => {
    const filledCount = items.filter((page) => page.cells[name].value).length;
    const onclick = () => {
      sortField = name === sortField ? null : name;
      renderTable(fields, pages, openPage);
    };
    const note = createElement("small", {}, `on ${filledCount} of ${items.length}`);
    const button = createElement("button", { key: name, title: "Sort", onclick }, name, note);
    const ariaSort = name === sortField ? "ascending" : "none";
    return setFieldColor(createElement("th", { ariaSort }, button), index);
  };
  const createItemRow = (page) =>
    createElement("tr", {}, fields.map(({ name }) => createCell(page, name, openPage)));

  replaceKeepingFocus(
    byId("table"),
    createElement("thead", {}, createElement("tr", {}, fields.map(createHeading))),
    createElement("tbody", {}, items.map(createItemRow)),
    createElement("caption", {}, items.length ? "" : "No page of this site gives an item."),
  );
}

function createCell(page, name, openPage) {
  const { value, status, confidence, isUncertain, outlier } = page.cells[name];
  const warning = status === "predicted" && isUncertain && `${formatPercent(confidence)} confidence`;
  const note = outlier || warning;
  // A site's URLs differ only at the end.
  const text = value.replace(/^\w+:\/\/[^?\s]*(\/[^?\s]+)\S*$/, "…$1");
  const button = createElement(
    "button",
    { key: `${page.id}/${name}`, title: value, onclick: () => openPage(page.id, name) },
    createElement("span", {}, text || "–"),
    note && createElement("small", {}, note),
  );
  const className = outlier ? "outlier" : warning ? "uncertain" : status;
  return createElement("td", { className }, button);
}
