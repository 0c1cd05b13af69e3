kind: semantic
name: customers
depends_on: staging.customers
description: Everyone who has an account.
dimensions:
  - customer_id
  - name
  - country
