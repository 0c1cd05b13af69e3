# yaml-language-server: $schema=.ldk/ldk.schema.json
# The local cluster. Every key is optional; run `ldk up` after a change.
runtime: %runtime% # auto, docker or native

trino:
  workers: %workers% # with 0, the coordinator does the work
  %portSetting%
  # memory: 2Gi # for each node; by default it is fitted to the machine

# The catalog that models land in, and each folder under fixtures/,
# is a local Iceberg catalog without being listed here.
catalogs:%catalogs%
