"""Finds the names that some SQL or Python may use, without parsing it."""

import re


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
