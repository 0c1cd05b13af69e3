"""Written by ldk: the project's config.py, with every gateway turned to the local cluster."""

import json as _json
import os as _os
from typing import Any as _Any

_given = dict(_os.environ)

from ldk_project_config import *  # Macros and models may import other names from `config`.
from ldk_project_config import config as _written

_local = _json.loads(_given["LDK_ENGINE_CONFIG"])


def _pick(settings: object, keys: list[str]) -> dict[str, _Any]:
    return {key: getattr(settings, key) for key in keys if getattr(settings, key, None) is not None}


def _is_trino(connection: object) -> bool:
    return getattr(connection, "type_", None) == "trino"


def _local_gateway(gateway: _Any) -> dict[str, _Any]:
    written = gateway.connection or _written.default_connection
    connection = {**_local["connection"], **(_pick(written, _local["trino_keys"]) if _is_trino(written) else {})}
    tests_on_trino = _is_trino(gateway.test_connection or _written.default_test_connection_)
    return {
        **_pick(gateway, _local["gateway_keys"]),
        "connection": connection,
        "state_connection": dict(_local["state_connection"]),
        **({"test_connection": dict(connection)} if tests_on_trino else {}),
    }


def _undo_overrides() -> None:
    """The project's file may have loaded a .env of its own, and the program reads these variables next."""
    for name in list(_os.environ):
        if name.upper().startswith(("SQLMESH__", "VULCAN__", "NO_PROXY")):
            del _os.environ[name]
            if name in _given:
                _os.environ[name] = _given[name]


_undo_overrides()
config = type(_written)(
    **{key: value for key, value in _written if key.rstrip("_") not in _local["outward_keys"]},
    gateways={name: _local_gateway(gateway) for name, gateway in _written.gateways.items()},
    default_gateway=_written.default_gateway,
)
