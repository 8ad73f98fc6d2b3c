"""Describing what a training changed, and on which sites."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from scrapy_structor.induction.template_rules import (
    TemplateRules,
    get_built_in_field_names,
    is_directory,
)
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.storage.revision import hash_rules, hash_shared_rules


def describe_changes(
    old: Sequence[TemplateRules], new: Sequence[TemplateRules], schema: ItemSchema
) -> Iterator[str]:
    """Yield the lines that compare the rules of the starting and the saved model."""
    old_hashes = set(map(hash_rules, old))
    changed = [rules for rules in new if hash_rules(rules) not in old_hashes]
    if not changed:
        yield "Nothing changed: the starting model already has these rules."
        return
    built_in_names = get_built_in_field_names(schema)
    names_by_scope: dict[str, dict[str, None]] = defaultdict(dict)
    for rules in changed:
        site_scope = f"For {rules.site} only"
        if not rules.fields:
            names_by_scope[site_scope]["pages that give no item"] = None
        elif is_directory(rules.site):
            site_scope = f"For the templates of the pages in {rules.site} only"
        replaced = [other.fields for other in old if rules.supersedes(other)]
        for name, field_rules in rules.fields.items():
            if any(fields.get(name) == field_rules for fields in replaced):
                continue
            scope = site_scope
            if name not in built_in_names:
                scope = "For every site, as fields of your own"
            elif field_rules.is_multi_site:
                scope = "For every site, as the labels are from several"
            names_by_scope[scope][name] = None
    for scope, names in names_by_scope.items():
        yield f"{scope}: {', '.join(names)}."
    if hash_shared_rules(old, schema) != hash_shared_rules(new, schema):
        yield (
            "The rules that apply to other sites changed, so the next crawl relearns "
            f"every {schema.name} site."
        )
    else:
        if any(is_directory(rules.site) and rules.fields for rules in changed):
            yield "Saved pages have no host, so any site with their template changes."
        yield "Other sites keep their items and are not relearned."
    yield "The network's weights are unchanged."
