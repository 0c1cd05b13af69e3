# A semantic model says what can be asked of a model. `ldk query` lists the names.
kind: semantic
name: sales
depends_on: gold.daily_sales
description: What each customer bought on each day.
dimensions:
  - sales_date
  - customer_id
  - { name: orders, public: false }
  - { name: revenue, public: false }
measures:
  - name: total_revenue
    type: sum
    expression: "{sales.revenue}"
    description: The amount of all orders.
  - name: total_orders
    type: sum
    expression: "{sales.orders}"
    description: The number of orders.
  - name: average_order
    type: number
    expression: "{sales.total_revenue} / nullif({sales.total_orders}, 0)"
    description: Revenue for each order.
joins:
  - name: customers
    type: many_to_one
    on: customer_id
