"""From a template that extends `page.html` to the text of a page."""

import math

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

UNDEFINED = "\N{EN DASH}"


def render(package: str, template: str, **values: object) -> str:
    """`template` is a file in `package`. Every value is escaped, so users' names stay text."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(name, "") for name in (package, "lwagent.reports")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["shown"] = shown
    return environment.get_template(template).render(values)


def shown(number: float | None, spec: str) -> str:
    """The templates' filter for numbers: one that has no value is a dash, never a zero."""
    return UNDEFINED if number is None or math.isnan(number) else format(number, spec)
