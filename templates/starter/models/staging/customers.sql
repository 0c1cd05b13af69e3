MODEL (
  name staging.customers,
  description 'Customers with their countries: one view across two catalogs.',
  kind VIEW,
  grain customer_id
);

SELECT customers.customer_id, customers.name, countries.country
FROM shop.sales.customers AS customers
LEFT JOIN reference.countries AS countries ON countries.country_code = customers.country_code;
