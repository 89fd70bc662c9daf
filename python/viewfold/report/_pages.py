"""Fills in a page, with every name shown as text."""

from typing import Any

import jinja2


def filled(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("viewfold.report", "."), autoescape=True, trim_blocks=True
    )
    return environment.get_template(template).render(**values)
