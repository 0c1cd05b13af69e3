MODEL (
  name gold.customer_value,
  description 'What each customer has bought so far.',
  kind FULL,
  grain customer_id,
  assertions (
    unique_values(columns := customer_id),
    not_null(columns := (customer_id, name))
  )
);

SELECT
  customers.customer_id,
  customers.name,
  customers.country,
  coalesce(sum(sales.orders), 0) AS orders,
  coalesce(sum(sales.revenue), 0) AS revenue
FROM staging.customers AS customers
LEFT JOIN gold.daily_sales AS sales ON sales.customer_id = customers.customer_id
GROUP BY 1, 2, 3;
