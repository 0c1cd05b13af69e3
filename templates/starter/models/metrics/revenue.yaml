# Try: ldk query --metrics revenue --group-by customers.country --grain week
kind: metric
name: revenue
description: Revenue over time.
measure: sales.total_revenue
ts: sales.sales_date
granularity: day
dimensions:
  - customers.country
