"""Ties each estimator class to its method in the library, which also documents it."""

import dataclasses
import inspect
import textwrap
from collections.abc import Callable
from os import PathLike
from typing import Any, TypeVar, dataclass_transform

from . import _core
from ._estimator import Estimator
from ._run import TABLE_OPTIONS, parameter_name, table_value

_Class = TypeVar("_Class", bound=type[Estimator])

CLASSES: dict[str, type[Estimator]] = {}

_OWN_PARAMETERS = """\
views : int, list or dict, default=None
    Splits one matrix into views: a number of equal parts, a list of widths, or for each view its
    column names, positions or slice. A dict names the views.
n_jobs : int, default=None
    Threads. None takes every core, or a joblib worker's share of them.
verbose : int, default=0
    Prints progress to standard error."""


@dataclass_transform(kw_only_default=True, eq_default=False)
def method(name: str) -> Callable[[_Class], _Class]:
    """Makes a class's annotated fields the parameters of the library's method `name`."""

    def register(cls: _Class) -> _Class:
        cls._info = _core.method_info(name)
        cls.__module__ = "viewfold"
        dataclasses.dataclass(cls, kw_only=True, eq=False, repr=False)
        cls.__doc__ = _describe(cls)
        CLASSES[name] = cls
        return cls

    return register


def _paragraph(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 92, initial_indent=indent, subsequent_indent=indent)


def describe_options(cls: type, info: _core.MethodInfo) -> list[str]:
    """The lines of a docstring, up to the heading of its attributes."""
    facts = [
        "Needs labels." if info.needs_labels else "Needs no labels.",
        "Takes two views only." if info.two_views_only else "",
        "Reconstructed: it may differ from the publication." if info.reconstructed else "",
        f"Source: {info.source.rstrip('.')}." if info.source else "",
    ]
    lines = [info.summary, "", _paragraph(" ".join(filter(None, facts))), ""]
    lines += ["Parameters", "----------"]
    for option in info.options:
        name = parameter_name(option.name)
        accepted = option.accepted.replace("or auto", 'or None or "auto"')
        lines.append(f"{name} : {accepted}, default={getattr(cls, name, None)!r}")
        lines.append(_paragraph(option.help, "    "))
    return [*lines, _OWN_PARAMETERS, "", "Attributes", "----------"]


def _describe(cls: type[Estimator]) -> str:
    lines = describe_options(cls, cls._info)
    for name in dir(cls):
        if name.endswith("_") and not name.startswith("_"):
            lines += [name, _paragraph(inspect.getdoc(getattr(cls, name)) or "", "    ")]
    return "\n".join(lines)


def estimator_for(model: _core.Model) -> Estimator:
    """An unfitted estimator with the parameters that `model` was fitted with."""
    settings: dict[str, Any] = {
        parameter_name(name): value for name, value in model.settings.items() if value is not None
    }
    if settings["class_weight"] == "none":
        del settings["class_weight"]
    settings |= {name: table_value(settings[name]) for name in TABLE_OPTIONS if name in settings}
    return CLASSES[model.method](**settings)


def load_model(path: str | PathLike[str]) -> Estimator:
    """The fitted estimator in a file from ``save``, the ``viewfold`` program or C++."""
    model = _core.Model.load(path)
    return estimator_for(model)._adopt(model, fitted=False)
