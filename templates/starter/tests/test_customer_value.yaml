# `ldk test` runs the model's query on these rows, and so does every plan.
test_a_customer_without_orders_is_kept:
  model: gold.customer_value
  inputs:
    staging.customers:
      - { customer_id: 1, name: Regular, country: France }
      - { customer_id: 2, name: Newcomer, country: Canada }
    gold.daily_sales:
      - { customer_id: 1, orders: 2, revenue: 10.50 }
      - { customer_id: 1, orders: 1, revenue: 4.25 }
  outputs:
    query:
      partial: true
      rows:
        - { customer_id: 1, orders: 3, revenue: 14.75 }
        - { customer_id: 2, orders: 0, revenue: 0 }
