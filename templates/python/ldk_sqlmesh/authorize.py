"""Vulcan's after_authorize hook, which turns a user's tags into the group that policies match."""

from __future__ import annotations

import asyncio
import importlib
import inspect
import sys
from types import ModuleType, SimpleNamespace

from .project import forget_modules
from .protocol import Json, Request


class AuthExtensionContext(SimpleNamespace):
    user_tags: list[str]


class SecurityContext(SimpleNamespace):
    group: str = ""
    groups: str = ""


def authorize(args: Json, _request: Request) -> str:
    """The group, or nothing if the hook gives none."""
    forget_modules()
    _provide_types()
    hook = getattr(importlib.import_module(args["module"]), args["function"])
    context = hook(AuthExtensionContext(user_tags=args["tags"]))
    if inspect.iscoroutine(context):
        context = asyncio.run(context)
    group = context.get("group") if isinstance(context, dict) else getattr(context, "group", None)
    return group if isinstance(group, str) else ""


def _provide_types() -> None:
    """A hook imports them from Vulcan's server."""
    auth = ModuleType("schema.auth")
    vars(auth).update(AuthExtensionContext=AuthExtensionContext, SecurityContext=SecurityContext)
    sys.modules["schema.auth"] = auth
