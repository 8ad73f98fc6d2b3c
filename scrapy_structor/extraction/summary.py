"""A site's stored state and counters, as `structor-sites` prints them."""

from collections.abc import Iterator
from typing import Any

from scrapy_structor.selectors.selector import Selector
from scrapy_structor.storage.factory import Store
from scrapy_structor.storage.records import STATE_KEY, get_site_name, load_counters
from scrapy_structor.storage.serializers import deserialize_site_state


def summarize_site(store: Store, group: str) -> dict[str, Any] | None:
    """None for a site that was forgotten while a crawl still counted its pages."""
    if (stored := store.get(group, STATE_KEY)) is None:
        return None
    state, counters = deserialize_site_state(stored), load_counters(store, group)
    value_counts = counters.value_counts
    return {
        "site": get_site_name(group),
        "vertical": state.vertical_name,
        "learned_at": state.saved_at.isoformat(),
        "pages": counters.item_count + counters.non_detail_count,
        "items": counters.item_count,
        "fields": {
            name: {
                "fill_rate": _compute_ratio(value_counts[name], counters.item_count),
                "confidence": _compute_ratio(
                    counters.confidence_per_mille_sums[name], 1000 * value_counts[name]
                ),
            }
            for name in state.field_names
        },
        "templates": [
            {
                "compiled": template.is_compiled,
                "voters": len(template.samples),
                "selectors": {
                    name: list(map(_format_selector, selectors))
                    for name, selectors in template.selectors.items()
                },
            }
            for template in state.templates
        ],
    }


def format_summary(summary: dict[str, Any], with_selectors: bool) -> Iterator[str]:
    note = ""
    if not summary["in_use"]:
        note = "; not of a built-in or the configured vertical"
    elif not summary["up_to_date"]:
        note = "; from another model or declaration, the next crawl relearns it"
    yield (
        f"{summary['site']} ({summary['vertical']}): {summary['pages']:,} pages seen, "
        f"{summary['items']:,} items{note}"
    )
    width = max(map(len, ["field", *summary["fields"]]))
    yield f"  {'field':{width}}  filled  confidence"
    for name, field in summary["fields"].items():
        fill_rate = _format_number(field["fill_rate"], ".0%")
        confidence = _format_number(field["confidence"], ".2f")
        yield f"  {name:{width}}  {fill_rate:>6}  {confidence:>10}"
    for number, template in enumerate(summary["templates"], 1):
        status = "compiled" if template["compiled"] else "not compiled"
        yield f"  template {number}: {status}, pages that voted: {template['voters']}"
        for name, selectors in template["selectors"].items() if with_selectors else ():
            yield from (f"    {name:{width}}  {selector}" for selector in selectors)


def _compute_ratio(numerator: int, denominator: int) -> float | None:
    return round(numerator / denominator, 3) if denominator else None


def _format_number(number: float | None, format_spec: str) -> str:
    return "-" if number is None else format(number, format_spec)


def _format_selector(selector: Selector) -> str:
    locator = selector.locator
    steps = (f"{tag}.{name}".rstrip(".") for tag, name in locator.steps)
    path = " > ".join([locator.region or locator.tag, *steps])
    label = f" after {locator.label_text!r}" if locator.label_text else ""
    return f"{path} [{locator.source!r}]{label}"
