# Unlike assertions, these rules never stop a build. `ldk audit` shows their results.
kind: dq
name: customer_value_dq
depends_on: gold.customer_value
rules:
  - row_count > 0:
      name: has_customers
      dimension: completeness
  - missing_count(country) = 0:
      name: every_country_is_known
      dimension: completeness
