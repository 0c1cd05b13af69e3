MODEL (
  name gold.daily_sales,
  description 'What each customer bought on each day. A run loads only the days that are missing.',
  kind INCREMENTAL_BY_TIME_RANGE (time_column sales_date),
  grain (sales_date, customer_id),
  assertions (not_negative(column := revenue))
);

SELECT
  CAST(ordered_at AS DATE) AS sales_date,
  customer_id,
  count(*) AS orders,
  sum(amount) AS revenue
FROM shop.sales.orders
WHERE ordered_at BETWEEN @start_dt AND @end_dt
GROUP BY 1, 2;
