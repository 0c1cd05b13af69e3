# The source tables that the models read. Their fixtures are loaded with these types.
- name: shop.sales.customers
  columns:
    customer_id: BIGINT
    name: VARCHAR
    country_code: VARCHAR

- name: shop.sales.orders
  columns:
    order_id: BIGINT
    customer_id: BIGINT
    ordered_at: TIMESTAMP(6)
    amount: DECIMAL(10, 2)
