# This file ships to production, where the platform sets the TRINO_* variables.
# ldk works on the local cluster whatever they say, unless you add --gateway.
name: %name%
description: Sales by day and by customer.

gateways:
  default:
    connection:
      type: trino
      host: "{{ env_var('TRINO_HOST', 'localhost') }}"
      port: "{{ env_var('TRINO_PORT', '%port%') }}"
      user: "{{ env_var('TRINO_USER', 'trino') }}"
      catalog: "{{ env_var('TRINO_CATALOG', 'lakehouse') }}" # where the models land
      http_scheme: "{{ env_var('TRINO_HTTP_SCHEME', 'http') }}"
      method: "{{ env_var('TRINO_METHOD', 'no-auth') }}"
    state_connection:
      type: duckdb
      database: ./.state/local.db

default_gateway: default

model_defaults:
  dialect: trino
  start: "%start%"
  cron: "@daily"

linter:
  enabled: true
  rules:
    - ambiguousorinvalidcolumn
    - invalidselectstarexpansion
    - noambiguousprojections

ignore_patterns:
  - "*-deploy.yaml"
