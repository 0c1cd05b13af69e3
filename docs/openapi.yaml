openapi: 3.1.0
info:
  title: ldk serve
  version: "1"
  description: >-
    The semantic layer of an ldk project, read-only. Submit a query, then fetch its result.
    A bigint is a JSON number with every digit, and a decimal is a string.
servers:
  - url: /
security:
  - {}
  - token: []

paths:
  /livez:
    get:
      operationId: live
      summary: Whether the server is up. It needs neither a token nor the cluster.
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema: { type: object, required: [status], properties: { status: { const: ok } } }
        default: { $ref: "#/components/responses/Error" }

  /openapi.yaml:
    get:
      operationId: describeAsYaml
      summary: This file.
      responses:
        "200": { description: The file., content: { application/yaml: {} } }
        default: { $ref: "#/components/responses/Error" }

  /openapi.json:
    get:
      operationId: describeAsJson
      summary: This file, as JSON.
      responses:
        "200": { description: The file., content: { application/json: { schema: { type: object } } } }
        default: { $ref: "#/components/responses/Error" }

  /api/v1:
    get:
      operationId: start
      summary: Links to this file and to the semantic layer's description.
      responses:
        "200":
          description: The links.
          content:
            application/json:
              schema: { type: object, properties: { _links: { $ref: "#/components/schemas/Links" } } }
        default: { $ref: "#/components/responses/Error" }

  /api/v1/query/semantic/rest:
    post:
      operationId: submitQuery
      summary: Submit a semantic query.
      parameters: &submitParameters
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/group"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [query]
              additionalProperties: false
              properties:
                query: { $ref: "#/components/schemas/Query" }
                ttl_minutes: { $ref: "#/components/schemas/TtlMinutes" }
                meta: { $ref: "#/components/schemas/RequestMeta" }
      responses: &submitResponses
        "202": { $ref: "#/components/responses/Submitted" }
        "200": { $ref: "#/components/responses/Result" }
        "307": { $ref: "#/components/responses/ToParquet" }
        default: { $ref: "#/components/responses/Error" }

  /api/v1/query/semantic/sql:
    post:
      operationId: submitSemanticSql
      summary: Submit a SELECT over semantic models, with MEASURE().
      parameters: *submitParameters
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sql]
              additionalProperties: false
              properties:
                sql: { type: string }
                ttl_minutes: { $ref: "#/components/schemas/TtlMinutes" }
                meta: { $ref: "#/components/schemas/RequestMeta" }
      responses: *submitResponses

  /api/v1/query/metric/{name}:
    parameters:
      - { name: name, in: path, required: true, schema: { type: string } }
    get:
      operationId: submitMetric
      summary: Submit a query for one metric.
      parameters:
        - { name: dimensions, in: query, description: Separated by commas., schema: { type: string } }
        - { name: granularity, in: query, schema: { type: string } }
        - { name: timezone, in: query, schema: { type: string } }
        - { name: limit, in: query, schema: { type: integer, minimum: 0, maximum: 50000 } }
        - { name: offset, in: query, schema: { type: integer, minimum: 0 } }
        - { name: ttl_minutes, in: query, schema: { $ref: "#/components/schemas/TtlMinutes" } }
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/group"
      responses: *submitResponses
    post:
      operationId: submitFilteredMetric
      summary: Submit a query for one metric, with filters.
      parameters: *submitParameters
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                dimensions: { $ref: "#/components/schemas/Names" }
                granularity: { type: string }
                timezone: { type: string }
                filters: { type: array, items: { $ref: "#/components/schemas/Filter" } }
                limit: { type: integer, minimum: 0, maximum: 50000 }
                offset: { type: integer, minimum: 0 }
                ttl_minutes: { $ref: "#/components/schemas/TtlMinutes" }
                meta: { $ref: "#/components/schemas/RequestMeta" }
      responses: *submitResponses

  /api/v1/query/statement:
    post:
      operationId: submitStatement
      summary: Submit one SELECT in Trino's own SQL.
      parameters: *submitParameters
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sql]
              additionalProperties: false
              properties:
                sql: { type: string }
                params:
                  description: One value for each `?`.
                  type: array
                  items: { type: [string, number, boolean, "null"] }
                ttl_minutes: { $ref: "#/components/schemas/TtlMinutes" }
                meta: { $ref: "#/components/schemas/RequestMeta" }
      responses: *submitResponses

  /api/v1/query/statement/{id}:
    parameters: &statementId
      - { name: id, in: path, required: true, schema: { type: string } }
    get:
      operationId: pollStatement
      summary: How far a query is.
      responses: &statementResponses
        "200": { $ref: "#/components/responses/Statement" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: cancelStatement
      summary: Cancel a query, on Trino too. One that has ended stays as it is.
      responses: *statementResponses

  /api/v1/query/statement/{id}/result:
    parameters: *statementId
    get:
      operationId: fetchResult
      summary: A query's rows. It waits for them for up to 55 seconds.
      parameters:
        - $ref: "#/components/parameters/format"
        - &limit { name: limit, in: query, schema: { type: integer, minimum: 0 } }
        - &offset { name: offset, in: query, schema: { type: integer, minimum: 0 } }
        - &columns { name: columns, in: query, description: Separated by commas., schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/Result" }
        "202": { $ref: "#/components/responses/Statement" }
        "307": { $ref: "#/components/responses/ToParquet" }
        default: { $ref: "#/components/responses/Error" }

  /api/v1/query/statement/{id}/result.parquet:
    parameters: *statementId
    get:
      operationId: fetchParquet
      summary: A query's rows, as a Parquet file.
      parameters: [*limit, *offset, *columns]
      responses:
        "200": { description: The file., content: { application/vnd.apache.parquet: {} } }
        "202": { $ref: "#/components/responses/Statement" }
        default: { $ref: "#/components/responses/Error" }

  /api/v1/query/semantic/graphql: &graphql
    get:
      summary: Ask in GraphQL.
      parameters:
        - { name: query, in: query, required: true, schema: { type: string } }
        - { name: variables, in: query, description: As JSON., schema: { type: string } }
        - { name: operationName, in: query, schema: { type: string } }
      responses: &graphqlResponses
        "200": { $ref: "#/components/responses/Graphql" }
        "202": { $ref: "#/components/responses/Graphql" }
        default: { $ref: "#/components/responses/Graphql" }
    post:
      summary: Ask in GraphQL.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [query]
              properties:
                query: { type: string }
                variables: { type: [object, "null"] }
                operationName: { type: [string, "null"] }
      responses: *graphqlResponses

  /graphql: *graphql

  /api/v1/metadata:
    get:
      operationId: describeProject
      summary: The project, and its models with what each reads.
      responses:
        "200":
          description: The project.
          content: { application/json: { schema: { $ref: "#/components/schemas/Project" } } }
        default: { $ref: "#/components/responses/Error" }

  /api/v1/metadata/semantic:
    get:
      operationId: describeSemanticLayer
      summary: The semantic models and metrics, with their public members.
      responses:
        "200":
          description: Models first, then metrics.
          content:
            application/json:
              schema:
                type: object
                required: [models, groups]
                properties:
                  models: { type: array, items: { $ref: "#/components/schemas/SemanticModel" } }
                  groups: { $ref: "#/components/schemas/Names" }
        default: { $ref: "#/components/responses/Error" }

  /api/v1/quality:
    get:
      operationId: summariseQuality
      summary: How many checks pass, and the current result of each.
      parameters: &byModel
        - { name: model, in: query, description: Only this model., schema: { type: string } }
      responses:
        "200":
          description: Worst first.
          content:
            application/json:
              schema:
                type: object
                required: [counts, checks]
                properties:
                  counts: { type: object, additionalProperties: { type: integer } }
                  checks: &checks { type: array, items: { $ref: "#/components/schemas/Check" } }
        default: { $ref: "#/components/responses/Error" }

  /api/v1/quality/checks:
    get:
      operationId: listChecks
      summary: The current result of each audit, dq rule and profile.
      parameters: *byModel
      responses:
        "200":
          description: Worst first.
          content:
            application/json:
              schema: { type: object, required: [checks], properties: { checks: *checks } }
        default: { $ref: "#/components/responses/Error" }

  /api/v1/activity/plans:
    get:
      operationId: listPlans
      summary: The latest plans and rollbacks.
      parameters: *byModel
      responses:
        "200":
          description: Newest first.
          content:
            application/json:
              schema:
                type: object
                required: [plans]
                properties:
                  plans: &commands { type: array, items: { $ref: "#/components/schemas/Command" } }
        default: { $ref: "#/components/responses/Error" }

  /api/v1/activity/runs:
    get:
      operationId: listRuns
      summary: The latest runs.
      parameters: *byModel
      responses:
        "200":
          description: Newest first.
          content:
            application/json:
              schema: { type: object, required: [runs], properties: { runs: *commands } }
        default: { $ref: "#/components/responses/Error" }

  /api/v1/activity/models:
    get:
      operationId: listLoads
      summary: What each plan and run did to each model.
      parameters: *byModel
      responses:
        "200":
          description: Newest first.
          content:
            application/json:
              schema:
                type: object
                required: [models]
                properties:
                  models: { type: array, items: { $ref: "#/components/schemas/Load" } }
        default: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: The value of LDK_API_TOKEN, if the server was started with it.

  parameters:
    group:
      name: Ldk-Group
      in: header
      description: >-
        The group whose policies apply. Send it with each later request for the statement too.
        Native SQL, quality and activity refuse it.
      schema: { type: string }
    wait:
      name: wait
      in: query
      description: Answer with the result, as its own path would.
      schema: { type: boolean, default: false }
    format:
      name: format
      in: query
      description: Of the result. Without it the Accept header decides, and then JSON.
      schema: { enum: [json, csv, yaml, parquet] }

  responses:
    Submitted:
      description: The query is accepted. With `wait`, it has not ended yet.
      content: { application/json: { schema: { $ref: "#/components/schemas/Statement" } } }
    Statement:
      description: How far the query is.
      content: { application/json: { schema: { $ref: "#/components/schemas/Statement" } } }
    Result:
      description: The rows.
      headers:
        Is-Stale:
          description: Present if a plan or a run has changed what is published since the query was submitted.
          schema: { const: "true" }
        Ldk-Warning:
          description: With CSV and Parquet, each of the result's warnings. What is not ASCII is percent-encoded.
          schema: { type: string }
      content:
        application/json: { schema: { $ref: "#/components/schemas/Result" } }
        application/yaml: { schema: { $ref: "#/components/schemas/Result" } }
        text/csv: {}
    ToParquet:
      description: Where the result is, as Parquet.
      headers:
        Location: { schema: { type: string } }
    Graphql:
      description: A GraphQL response. A request that the server's guards refuse has `error` instead.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              data: { type: [object, "null"] }
              errors:
                type: array
                items: { type: object, required: [message], properties: { message: { type: string } } }
              extensions:
                description: With 202, the query that is still running. With 200, any warnings about the rows.
                type: object
                oneOf: [{ required: [status, statementId, _links] }, { required: [hasMore, warnings] }]
                properties:
                  hasMore: { type: boolean }
                  warnings: { type: array, items: { type: string } }
                  rollups: { $ref: "#/components/schemas/Names" }
                  status: { $ref: "#/components/schemas/Status" }
                  statementId: { type: string }
                  _links: { $ref: "#/components/schemas/Links" }
              error: { $ref: "#/components/schemas/Failure" }
    Error:
      description: What went wrong, and the fix.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            additionalProperties: false
            properties:
              error: { $ref: "#/components/schemas/Failure" }

  schemas:
    Names: { type: array, items: { type: string } }
    TtlMinutes:
      description: The oldest that a kept result may be to answer this request. 0 always runs the query.
      type: number
      minimum: 0
      default: 5
    RequestMeta:
      description: The client's own notes. The server does not read them.

    Query:
      type: object
      description: Needs a measure, a dimension or a time dimension. Members are named `model.member`.
      additionalProperties: false
      properties:
        measures: { $ref: "#/components/schemas/Names" }
        dimensions: { $ref: "#/components/schemas/Names" }
        timeDimensions:
          type: array
          items:
            type: object
            required: [dimension]
            additionalProperties: false
            properties:
              dimension: { type: string }
              granularity: { type: string }
              dateRange: { $ref: "#/components/schemas/DateRange" }
              compareDateRange: { type: array, items: { $ref: "#/components/schemas/DateRange" } }
        filters: { type: array, items: { $ref: "#/components/schemas/Filter" } }
        segments: { $ref: "#/components/schemas/Names" }
        order:
          anyOf:
            - { type: object, additionalProperties: { enum: [asc, desc] } }
            - { type: array, items: { $ref: "#/components/schemas/Names" } }
        limit: { type: integer, minimum: 0, maximum: 50000, default: 10000 }
        offset: { type: integer, minimum: 0 }
        timezone: { type: string, default: UTC }
        total: { type: boolean }
        ungrouped: { type: boolean }
        joinHints: { type: array, items: { $ref: "#/components/schemas/Names" } }
        renewQuery: { type: boolean }
    DateRange:
      description: A phrase such as `last month`, or a first and a last day.
      anyOf: [{ type: string }, { $ref: "#/components/schemas/Names" }]
    Filter:
      anyOf:
        - type: object
          required: [member, operator]
          additionalProperties: false
          properties:
            member: { type: string }
            operator: { $ref: "#/components/schemas/Operator" }
            values: { type: array, items: { type: [string, number, boolean, "null"] } }
        - type: object
          required: [and]
          properties: { and: { type: array, items: { $ref: "#/components/schemas/Filter" } } }
        - type: object
          required: [or]
          properties: { or: { type: array, items: { $ref: "#/components/schemas/Filter" } } }
    Operator:
      enum:
        [
          equals,
          notEquals,
          in,
          notIn,
          contains,
          notContains,
          startsWith,
          notStartsWith,
          endsWith,
          notEndsWith,
          gt,
          gte,
          lt,
          lte,
          set,
          notSet,
          inDateRange,
          notInDateRange,
          onTheDate,
          beforeDate,
          beforeOrOnDate,
          afterDate,
          afterOrOnDate,
          measureFilter,
          like,
          notLike,
          ilike,
          notIlike,
        ]

    Status: { enum: [QUEUED, IN_PROGRESS, SUCCESS, FAILED, CANCELLED] }
    Links:
      type: object
      required: [self]
      additionalProperties:
        { type: object, required: [href], properties: { href: { type: string, description: A path. } } }
      properties:
        self: { type: object, required: [href], properties: { href: { type: string } } }
    Statement:
      type: object
      required: [id, status, sql, fingerprint, row_count, error, _links]
      additionalProperties: false
      properties:
        id: { type: string }
        status: { $ref: "#/components/schemas/Status" }
        strategy: { description: Only when it is submitted., enum: [execute, from_cache, await_primary] }
        sql: { type: string, description: What is sent to Trino. }
        fingerprint: { type: string }
        row_count: { type: [integer, "null"] }
        error: { anyOf: [{ $ref: "#/components/schemas/Failure" }, { type: "null" }] }
        _links: { $ref: "#/components/schemas/Links" }
    Result:
      type: object
      required: [cols, rows, types, row_count, size_bytes, has_more, warnings, _links]
      additionalProperties: false
      properties:
        cols: { $ref: "#/components/schemas/Names" }
        rows: { type: array, items: { type: array, items: {} } }
        types: { $ref: "#/components/schemas/Names" }
        row_count: { type: integer, description: Of the rows in this response. }
        size_bytes: { type: integer, description: Of those rows as JSON. }
        total:
          { type: integer, description: "If the query asks for it: the rows there would be with no limit." }
        has_more:
          {
            type: boolean,
            description: Whether the default limit has left rows out. A limit in the query never sets it.,
          }
        warnings:
          { type: array, items: { type: string }, description: What a reader of these rows must know. }
        rollups: { type: array, items: { type: string }, description: "Those that were read, if any." }
        _links: { $ref: "#/components/schemas/Links" }
    Failure:
      type: object
      required: [code, message, fix, details]
      additionalProperties: false
      properties:
        code: { $ref: "#/components/schemas/Code" }
        message: { type: string }
        fix: { type: string }
        details: { type: array, items: { type: string } }
    Code:
      enum:
        [
          BAD_REQUEST,
          QUERY_FAILED,
          UNAUTHORIZED,
          FORBIDDEN,
          READ_ONLY,
          NOT_FOUND,
          METHOD_NOT_ALLOWED,
          CANCELLED,
          REQUEST_TOO_LARGE,
          RESULT_TOO_LARGE,
          TOO_MANY_QUERIES,
          INTERNAL_ERROR,
          NO_PLAN,
          STATE_UNAVAILABLE,
          CLUSTER_UNAVAILABLE,
          DISK_UNAVAILABLE,
          TIMEOUT,
        ]

    SemanticModel:
      type: object
      description: With its description, owner, tags, terms and ai_context, where it has them.
      required: [name, kind, depends_on, columns, joins]
      properties:
        name: { type: string }
        kind: { enum: [MODEL, METRIC] }
        depends_on: { type: string }
        default_granularity: { type: string }
        joins:
          type: array
          items:
            type: object
            required: [name, type]
            properties: { name: { type: string }, type: { enum: [one_to_one, one_to_many, many_to_one] } }
        columns:
          type: array
          items:
            type: object
            required: [name, kind, ltype, type]
            properties:
              name: { type: string }
              kind: { enum: [DIMENSION, MEASURE, SEGMENT] }
              ltype: { enum: [number, time, boolean, string] }
              type: { type: string, description: In Trino's spelling. }
              aggregation: { type: string }
              granularities: { $ref: "#/components/schemas/Names" }
              primary_key: { type: boolean }
    Project:
      type: object
      required: [name, catalog, environment, environments, models, states, lineage]
      properties:
        name: { type: string }
        description: { type: string }
        catalog: { type: string }
        environment: { type: string }
        environments: { $ref: "#/components/schemas/Names" }
        plannedAt: { type: string, format: date-time }
        models: { type: integer }
        states: { type: object, additionalProperties: { type: integer } }
        lineage:
          type: array
          items:
            type: object
            required: [name, kind, reads, state, reasons]
            properties:
              name: { type: string }
              kind: { type: string }
              reads: { $ref: "#/components/schemas/Names" }
              state: { enum: [failed, warning, due, current, source] }
              reasons: { $ref: "#/components/schemas/Names" }
    Check:
      type: object
      required: [kind, name, status, message]
      properties:
        kind: { enum: [audit, dq, profile] }
        model: { type: string }
        message: { type: string }
        name: { type: string }
        status: { enum: [pass, warn, fail, skip] }
        checkedAt:
          type: string
          format: date-time
          description: Absent, with the status skip, if the check has not run on the published rows.
        unpublished:
          type: boolean
          description: Found in a plan or a load that was not published.
    Outcome:
      description: An idle run succeeded, and had no rows to load.
      enum: [success, failed, interrupted, running, idle]
    Command:
      type: object
      required: [id, command, environment, startedAt, outcome, loads]
      properties:
        id: { type: integer }
        command: { enum: [plan, run, rollback] }
        environment: { type: string }
        startedAt: { type: string, format: date-time }
        durationMs: { type: number }
        outcome: { $ref: "#/components/schemas/Outcome" }
        loads: { type: array, items: { $ref: "#/components/schemas/Load" } }
    Load:
      type: object
      required: [commandId, model, startedAt, durationMs, outcome, intervals]
      properties:
        commandId: { type: integer }
        model: { type: string }
        startedAt: { type: string, format: date-time }
        durationMs: { type: number }
        outcome: { $ref: "#/components/schemas/Outcome" }
        usage:
          type: object
          description: What Trino counted, as cpuMs, rows, bytes, exchangeBytes, spilledBytes and peakMemoryBytes.
          additionalProperties: { type: number }
        intervals:
          type: array
          items:
            type: object
            required: [start, end]
            properties: { start: { type: string }, end: { type: string, description: Exclusive. } }
