"""Prints what SQLAlchemy learns of the database at a URL, and the rows of a query that it writes."""

import json
import sys

import sqlalchemy as sa

engine = sa.create_engine(sys.argv[1])
inspector = sa.inspect(engine)
metadata = sa.MetaData()
metadata.reflect(engine)
loans = metadata.tables["loans"]
year = sa.extract("year", loans.c.due).label("year")
totals = sa.select(year, sa.func.sum(loans.c.fees).label("fees")).group_by(year).cte()
with engine.connect() as connection:
    rows = connection.execute(sa.select(totals).where(totals.c.fees > 10).order_by(totals.c.year))
    found = {
        "schemas": inspector.get_schema_names(),
        "tables": sorted(metadata.tables),
        "views": inspector.get_view_names(),
        "has": [inspector.has_table(name) for name in ("loans", "absent")],
        "types": [str(column.type) for column in loans.columns][:7],
        "key": [column.name for column in loans.primary_key],
        "comment": loans.comment,
        "rows": [[str(cell) for cell in row] for row in rows],
    }
print(json.dumps(found))
