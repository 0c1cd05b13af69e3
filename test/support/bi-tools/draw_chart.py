"""Through Superset's own API, adds the database at a URL and a dataset, and saves a chart. Prints what it finds."""

import json
import sys

import requests

address, url = sys.argv[1:]
session = requests.Session()


def call(method: str, path: str, body: object = None) -> dict:
    reply = session.request(method, f"{address}/api/v1/{path}", json=body, timeout=120)
    if not reply.ok:
        sys.exit(f"{path}: {reply.text}")
    return reply.json()


login = {"username": "admin", "password": "admin", "provider": "db"}
session.headers["Authorization"] = f"Bearer {call('POST', 'security/login', login)['access_token']}"
settings = {"database_name": "ldk", "sqlalchemy_uri": url}
call("POST", "database/test_connection/", settings)
database = call("POST", "database/", settings)["id"]
tables = call("GET", f"database/{database}/tables/?q=(schema_name:public)")["result"]
dataset = call("POST", "dataset/", {"database": database, "schema": "public", "table_name": "loans"})["id"]
preview = call("GET", f"database/{database}/table_metadata/?name=loans&schema=public")["selectStar"]
browsed = call("POST", "sqllab/execute/", {"database_id": database, "schema": "public", "sql": preview})
chart = {
    "datasource": f"{dataset}__table",
    "viz_type": "echarts_timeseries_bar",
    "x_axis": "lent_at",
    "time_grain_sqla": "P1Y",
    "metrics": [{"expressionType": "SIMPLE", "aggregate": "SUM", "column": {"column_name": "fees"}, "label": "fees"}],
    "groupby": ["title"],
    "limit": 2,
    "show_legend": True,
    "adhoc_filters": [
        {
            "expressionType": "SIMPLE",
            "clause": "WHERE",
            "subject": "lent_at",
            "operator": "TEMPORAL_RANGE",
            "comparator": "2022-01-01 : 2027-01-01",
        }
    ],
}
saved = {"slice_name": "Fees", "datasource_id": dataset, "datasource_type": "table", "viz_type": chart["viz_type"]}
chart_id = call("POST", "chart/", {**saved, "params": json.dumps(chart)})["id"]
print(json.dumps({"tables": [table["value"] for table in tables], "previewed": len(browsed["data"]), "chart": chart_id}))
