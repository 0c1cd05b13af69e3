"""What Vulcan adds to SQLMesh's MODEL block."""

from __future__ import annotations

import re
from typing import Any

from sqlmesh.core import dialect as d

_ASSERTIONS = re.compile(r"(?<=[(,\s])assertions(?=\s*[(\[])", re.IGNORECASE)
_VULCAN_ONLY = ("profiles", "terms", "column_tags", "column_terms")


def parse_file(source: str, default_dialect: str) -> list[Any]:
    # Of the same length, so that lines and columns stay.
    return list(d.parse(_ASSERTIONS.sub("audits    ", source, count=1), default_dialect=default_dialect))


def take_extras(expressions: list[Any]) -> dict[str, str]:
    """Removes the properties that SQLMesh does not know, and gives them as written."""
    header = expressions[0].expressions if expressions and isinstance(expressions[0], d.Model) else []
    return {each.name: each.pop().args["value"].meta["sql"] for each in list(header) if each.name in _VULCAN_ONLY}
