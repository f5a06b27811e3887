openapi: 3.0.3
info:
  title: leafd
  version: 1.1.0
  description: >-
    Unique IDs over HTTP. Every path but `/api/tags` also takes POST, with its parameters in the
    query or in a form. HEAD takes no ID. A token is needed only if the node has a token file. A
    failed request may always be retried, on this node or another.
servers:
  - url: http://localhost:8080
security: [{}, {bearer: []}, {basic: []}]
tags: [{name: IDs}, {name: Tags}, {name: Operations}, {name: Leaf}, {name: Tinyid}]

paths:
  /api/segment/get/{tag}:
    get:
      operationId: getSegment
      tags: [IDs]
      summary: The tag's next ID, from the node's buffer. It rises on one node.
      parameters:
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/count"
        - $ref: "#/components/parameters/format"
      responses:
        "200": {$ref: "#/components/responses/Ids"}
        default: {$ref: "#/components/responses/Error"}

  /api/segment/range/{tag}:
    get:
      operationId: getRange
      tags: [IDs]
      summary: Adjacent IDs, for a caller that counts by itself.
      parameters:
        - $ref: "#/components/parameters/tag"
        - name: count
          in: query
          description: The most IDs to take. The default is the tag's step.
          schema: {type: integer, minimum: 1, maximum: 1000000}
      responses:
        "200":
          description: The caller owns both ends and all between, which may be fewer than `count`.
          content:
            application/json:
              schema:
                type: object
                required: [first, last]
                properties:
                  first: {$ref: "#/components/schemas/Id"}
                  last: {$ref: "#/components/schemas/Id"}
        default: {$ref: "#/components/responses/Error"}

  /api/sequence/get/{tag}:
    get:
      operationId: getSequence
      tags: [IDs]
      summary: The tag's next ID, committed before the answer. It rises across all nodes.
      parameters:
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/count"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/idempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/Ids"}
        default: {$ref: "#/components/responses/Error"}

  /api/id/{tag}:
    get:
      operationId: getId
      tags: [IDs]
      summary: The tag's next ID, in the mode and pattern of its rule.
      description: Any other parameter, or one that the tag has no use for, is refused.
      parameters:
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/count"
        - $ref: "#/components/parameters/format"
        - name: key
          in: query
          description: Which counter of a keyed tag.
          schema: {type: string, minLength: 1, maxLength: 128}
        - name: date
          in: query
          description: The day to number for, if it is not today.
          schema: {type: string, format: date}
        - $ref: "#/components/parameters/idempotencyKey"
      responses:
        "200":
          description: As from the other paths, but one ID with a pattern is never labelled as JSON.
          content:
            text/plain: {schema: {type: string, pattern: '^(.+|(.+\n)+)$'}}
            application/json:
              schema:
                oneOf:
                  - {type: integer, format: int64}
                  - type: object
                    required: [ids]
                    properties:
                      ids: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}

  /api/opaque/get/{tag}:
    get:
      operationId: getOpaque
      tags: [IDs]
      summary: An ID of a fixed length that shows neither order nor volume.
      parameters:
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/count"
        - $ref: "#/components/parameters/format"
        - name: digits
          in: query
          schema: {type: integer, minimum: 8, maximum: 18, default: 15}
      responses:
        "200": {$ref: "#/components/responses/Ids"}
        default: {$ref: "#/components/responses/Error"}

  /api/snowflake/get:
    get:
      operationId: getSnowflake
      tags: [IDs]
      summary: An ID made of time, worker and sequence. It rises on one node.
      parameters:
        - $ref: "#/components/parameters/count"
        - $ref: "#/components/parameters/format"
      responses:
        "200": {$ref: "#/components/responses/Ids"}
        default: {$ref: "#/components/responses/Error"}

  /api/snowflake/decode/{id}:
    get:
      operationId: decodeSnowflake
      tags: [IDs]
      summary: The parts of a snowflake ID, by this node's layout.
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "200": {$ref: "#/components/responses/Snowflake"}
        default: {$ref: "#/components/responses/Error"}

  /api/uuid/get:
    get:
      operationId: getUuid
      tags: [IDs]
      summary: An RFC 9562 UUID. Version 7 rises on one node, and version 4 is random.
      parameters:
        - $ref: "#/components/parameters/count"
        - $ref: "#/components/parameters/format"
        - name: version
          in: query
          schema: {type: integer, enum: [7, 4], default: 7}
        - name: dashes
          in: query
          schema: {type: boolean, default: true}
      responses:
        "200":
          description: One UUID alone, or with `count` a newline after each.
          content:
            text/plain:
              schema: {type: string, pattern: '^([0-9a-f-]{32,36}\n?)+$'}
            application/json:
              schema:
                type: object
                required: [ids]
                properties:
                  ids: {type: array, items: {type: string, pattern: "^[0-9a-f-]{32,36}$"}}
        default: {$ref: "#/components/responses/Error"}

  /api/tags/{tag}:
    get:
      operationId: getTag
      tags: [Tags]
      summary: The tag's options. The token needs `@admin`.
      security: [{bearer: []}, {basic: []}]
      parameters:
        - $ref: "#/components/parameters/tag"
      responses:
        "200": {$ref: "#/components/responses/Tag"}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: addTag
      tags: [Tags]
      summary: Adds the tag, unless it exists alike. The token needs `@admin`.
      security: [{bearer: []}, {basic: []}]
      parameters:
        - $ref: "#/components/parameters/tag"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: The options of `leafctl tag add`. Any other field is refused.
              properties:
                start: {$ref: "#/components/schemas/Number"}
                step: {$ref: "#/components/schemas/Number"}
                description: {type: string}
                mode: {type: string, enum: [segment, sequence, opaque]}
                digits: {type: integer, minimum: 8, maximum: 18}
                max: {$ref: "#/components/schemas/Number"}
                pattern: {type: string}
                zone: {type: string}
                restart: {type: string, enum: [day, month, year]}
                keyed: {type: boolean}
                "yes": {type: boolean, description: Go ahead though it stops a node of release 1.0.0.}
            example: {pattern: "{key}/{YYYY}/{0000}", keyed: true, restart: year, zone: Europe/Berlin}
      responses:
        "200": {$ref: "#/components/responses/Tag"}
        "201": {$ref: "#/components/responses/Tag"}
        default: {$ref: "#/components/responses/Error"}

  /healthz:
    get:
      operationId: getHealth
      tags: [Operations]
      summary: Whether the process serves.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Ok"}

  /readyz:
    get:
      operationId: getReadiness
      tags: [Operations]
      summary: Whether the node has started and is not draining. A database outage does not change it.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Ok"}
        "503": {$ref: "#/components/responses/Error"}

  /actuator/health:
    get:
      operationId: getSpringHealth
      tags: [Leaf]
      summary: Readiness, as Spring Boot gives it.
      security: []
      responses:
        "200": {$ref: "#/components/responses/SpringHealth"}
        "503": {$ref: "#/components/responses/SpringHealth"}

  /metrics:
    get:
      operationId: getMetrics
      tags: [Operations]
      summary: Prometheus metrics.
      responses:
        "200":
          description: Prometheus's text format.
          content: {text/plain: {schema: {type: string, pattern: "^# HELP leaf_"}}}
        default: {$ref: "#/components/responses/Error"}

  /api/status:
    get:
      operationId: getStatus
      tags: [Operations]
      summary: The state of the node and its tags.
      parameters:
        - name: filter
          in: query
          description: Text to find in a tag's name or description. A tag of that name comes first.
          schema: {type: string}
        - name: order
          in: query
          schema: {type: string, enum: [concern, name, rate, runway, used], default: concern}
        - name: offset
          in: query
          schema: {type: integer, minimum: 0, default: 0}
        - name: limit
          in: query
          schema: {type: integer, minimum: 0, maximum: 10000, default: 1000}
      responses:
        "200":
          description: The status.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Error"}

  /api/status/decode/{id}:
    get:
      operationId: decodeSnowflakeForStatus
      tags: [Operations]
      summary: Decodes a snowflake ID for the status page, whose token may lack `@snowflake`.
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "200": {$ref: "#/components/responses/Snowflake"}
        default: {$ref: "#/components/responses/Error"}

  /:
    get:
      operationId: getPage
      tags: [Operations]
      summary: The status page, which holds no data and asks for a token itself.
      security: []
      responses:
        "200":
          description: The page.
          content: {text/html: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Error"}

  /web/{file}:
    get:
      operationId: getPageFile
      tags: [Operations]
      summary: A style sheet or script of the status page.
      security: []
      parameters:
        - {name: file, in: path, required: true, schema: {type: string}, example: status.js}
      responses:
        "200":
          description: The file.
          content:
            text/css: {schema: {type: string}}
            text/javascript: {schema: {type: string}}
        default: {$ref: "#/components/responses/Error"}

  /api/snowflake/get/{anything}:
    get:
      operationId: leafGetSnowflake
      tags: [Leaf]
      summary: A snowflake ID. The last part of the path is ignored.
      parameters:
        - {name: anything, in: path, required: true, schema: {type: string}, example: test}
        - $ref: "#/components/parameters/count"
        - $ref: "#/components/parameters/format"
      responses:
        "200": {$ref: "#/components/responses/Ids"}
        default: {$ref: "#/components/responses/Error"}

  /decodeSnowflakeId:
    get:
      operationId: leafDecodeSnowflake
      tags: [Leaf]
      summary: The parts of a snowflake ID, in Leaf's shape.
      parameters:
        - name: snowflakeId
          in: query
          required: true
          schema: {$ref: "#/components/schemas/Id"}
          example: "2139416015455383564"
      responses:
        "200":
          description: The timestamp is Unix milliseconds, then the node's local time in brackets.
          content:
            application/json:
              schema:
                type: object
                required: [workerId, sequenceId, timestamp]
                properties:
                  workerId: {type: string}
                  sequenceId: {type: string}
                  timestamp: {type: string, example: "1798911501168(2027-01-02 17:38:21.168)"}
        default: {$ref: "#/components/responses/Error"}

  /cache:
    get:
      operationId: leafCachePage
      tags: [Leaf]
      summary: Leads to the status page.
      security: []
      responses:
        "302": {$ref: "#/components/responses/Redirect"}

  /db:
    get:
      operationId: leafDbPage
      tags: [Leaf]
      summary: Leads to the status page.
      security: []
      responses:
        "302": {$ref: "#/components/responses/Redirect"}

  /tinyid/id/nextId:
    get:
      operationId: tinyidNextId
      tags: [Tinyid]
      summary: Segment IDs, as numbers.
      parameters:
        - $ref: "#/components/parameters/bizType"
        - $ref: "#/components/parameters/batchSize"
        - $ref: "#/components/parameters/token"
      responses:
        "200":
          description: On failure `data` is null.
          content:
            application/json:
              schema:
                type: object
                required: [data, code, message]
                properties:
                  data: {type: array, nullable: true, items: {type: integer, format: int64}}
                  code: {$ref: "#/components/schemas/TinyidCode"}
                  message: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /tinyid/id/nextIdSimple:
    get:
      operationId: tinyidNextIdSimple
      tags: [Tinyid]
      summary: Segment IDs, as text.
      parameters:
        - $ref: "#/components/parameters/bizType"
        - $ref: "#/components/parameters/batchSize"
        - $ref: "#/components/parameters/token"
      responses:
        "200":
          description: >-
            IDs with commas between them. On failure it is empty. One ID is labelled as JSON if
            `Accept` names that and not `text/plain`.
          content:
            text/plain: {schema: {type: string, pattern: '^(\d+(,\d+)*)?$'}}
            application/json: {schema: {type: integer, format: int64}}
        default: {$ref: "#/components/responses/Error"}

  /tinyid/id/nextSegmentId:
    get:
      operationId: tinyidNextSegmentId
      tags: [Tinyid]
      summary: A range. The caller owns the IDs above `currentId`, up to and including `maxId`.
      parameters:
        - $ref: "#/components/parameters/bizType"
        - $ref: "#/components/parameters/token"
      responses:
        "200":
          description: On failure `data` is null.
          content:
            application/json:
              schema:
                type: object
                required: [data, code, message]
                properties:
                  data:
                    type: object
                    nullable: true
                    required: [currentId, loadingId, maxId, delta, remainder]
                    properties:
                      currentId: {type: integer, format: int64}
                      loadingId: {type: integer, format: int64, description: Where to ask again.}
                      maxId: {type: integer, format: int64}
                      delta: {type: integer, enum: [1]}
                      remainder: {type: integer, enum: [0]}
                  code: {$ref: "#/components/schemas/TinyidCode"}
                  message: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /tinyid/id/nextSegmentIdSimple:
    get:
      operationId: tinyidNextSegmentIdSimple
      tags: [Tinyid]
      summary: A range, as text.
      parameters:
        - $ref: "#/components/parameters/bizType"
        - $ref: "#/components/parameters/token"
      responses:
        "200":
          description: "`currentId,loadingId,maxId,1,0`. On failure it is empty."
          content: {text/plain: {schema: {type: string, pattern: '^(\d+,\d+,\d+,1,0)?$'}}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    basic: {type: http, scheme: basic, description: The password is the token. The name is ignored.}

  parameters:
    tag:
      name: tag
      in: path
      required: true
      schema: {type: string, minLength: 1, maxLength: 128}
      example: orders
    id:
      name: id
      in: path
      required: true
      schema: {$ref: "#/components/schemas/Id"}
      example: "2139416015455383564"
    count:
      name: count
      in: query
      description: Asks for a batch. The caller gets all of it or an error.
      schema: {type: integer, minimum: 1, maximum: 100000}
    format:
      name: format
      in: query
      description: Picks the body. The Accept header changes only its label.
      schema: {type: string, enum: [text, json], default: text}
    idempotencyKey:
      name: Idempotency-Key
      in: header
      description: In sequence mode, a repeat within 24 hours gets the same IDs, and takes nothing.
      schema: {type: string, minLength: 1, maxLength: 255}
    bizType:
      name: bizType
      in: query
      required: true
      description: The tag.
      schema: {type: string}
      example: orders
    batchSize:
      name: batchSize
      in: query
      description: More than 100,000 counts as 100,000.
      schema: {type: integer, minimum: 1, default: 1}
    token:
      name: token
      in: query
      schema: {type: string}

  responses:
    Ids:
      description: >-
        One ID alone, or with `count` a newline after each. One ID alone is labelled as JSON if
        `Accept` names that and not `text/plain`. `format=json` gives the object.
      content:
        text/plain:
          schema: {type: string, pattern: '^([1-9]\d*|([1-9]\d*\n)+)$'}
        application/json:
          schema:
            oneOf:
              - {type: integer, format: int64}
              - type: object
                required: [ids]
                properties:
                  ids: {type: array, items: {$ref: "#/components/schemas/Id"}}
    Tag:
      description: The tag. An option that it lacks is null.
      content:
        application/json:
          schema:
            type: object
            required: [tag, step, description, example, problem, mode, digits, max, pattern, zone,
                       restart, keyed]
            properties:
              tag: {type: string}
              step: {type: integer, format: int64}
              description: {type: string, nullable: true}
              example: {type: string, nullable: true, description: How its IDs look. It is not taken.}
              problem: {type: string, nullable: true, description: Why it is stopped.}
              mode: {type: string, nullable: true}
              digits: {type: integer, nullable: true}
              max: {type: string, nullable: true}
              pattern: {type: string, nullable: true}
              zone: {type: string, nullable: true}
              restart: {type: string, nullable: true}
              keyed: {type: boolean}
    Snowflake:
      description: The parts.
      content:
        application/json:
          schema:
            type: object
            required: [id, time, unix_ms, datacenter, worker, sequence]
            properties:
              id: {$ref: "#/components/schemas/Id"}
              time: {type: string, format: date-time}
              unix_ms: {$ref: "#/components/schemas/UnixMs"}
              datacenter: {type: integer, format: int64}
              worker: {type: integer, format: int64}
              sequence: {type: integer, format: int64}
              lane: {type: integer, description: Only if the store has been split.}
              store: {type: string, nullable: true, description: The identity of that lane's owner.}
              as_counter:
                type: object
                description: From the status page's path alone. The same, were it a counter's ID.
                properties:
                  lane: {type: integer}
                  store: {type: string, nullable: true}
              warning:
                type: string
                nullable: true
                description: From the status page's path alone. Why it is probably no snowflake ID.
    Ok:
      description: It is.
      content: {text/plain: {schema: {type: string, enum: ["ok\n"]}}}
    SpringHealth:
      description: "`UP` with 200. With 503, `DOWN` as the node starts and `OUT_OF_SERVICE` as it drains."
      content:
        application/json:
          schema:
            type: object
            required: [status]
            properties:
              status: {type: string, enum: [UP, DOWN, OUT_OF_SERVICE]}
    Redirect:
      description: A redirect.
      headers: {Location: {required: true, schema: {type: string}}}
      content: {text/plain: {schema: {type: string}}}
    Error:
      description: >-
        400 `bad_request`; 401 `unauthorized`; 403 `forbidden`; 404 `unknown_tag`, `disabled` or
        `not_found`; 405 `method_not_allowed`; 409 `exhausted`, `wrong_mode` or `tag_exists`;
        413 `body_too_large`; 414 `uri_too_long`; 422 `mismatch`; 431 `headers_too_large`;
        503 `unavailable` or `overloaded`.
      headers:
        Retry-After: {description: Comes with 503., schema: {type: integer}}
      content:
        application/json:
          schema:
            type: object
            required: [error, message]
            properties:
              error: {$ref: "#/components/schemas/ErrorCode"}
              message: {type: string, description: "The cause, and what to do, for people."}

  schemas:
    Id:
      type: string
      pattern: '^[1-9]\d{0,18}$'
      description: From 1 to 2^63-1. It is a string because JavaScript rounds numbers above 2^53.
    Number:
      oneOf: [{type: integer, format: int64, minimum: 1}, {$ref: "#/components/schemas/Id"}]
    Count: {type: string, pattern: '^\d+$', description: "A 64-bit number, as a string."}
    UnixMs: {type: integer, format: int64}
    ErrorCode:
      type: string
      enum: [bad_request, unauthorized, forbidden, unknown_tag, disabled, not_found,
             method_not_allowed, exhausted, wrong_mode, tag_exists, body_too_large, uri_too_long,
             mismatch, headers_too_large, unavailable, overloaded]
    TinyidCode:
      type: integer
      enum: [200, 5, 6]
      description: Success, a refused token, or any other failure.

    Status:
      type: object
      required: [node, store, nodes, snowflake, traffic, tag_summary, tags]
      properties:
        node:
          type: object
          required: [name, host, version, state, started_at_ms, clock_ms, skew_ms, auth_file, leafctl]
          properties:
            name: {type: string}
            host: {type: string}
            version: {type: string}
            state: {type: string, enum: [starting, serving, draining]}
            started_at_ms: {$ref: "#/components/schemas/UnixMs"}
            clock_ms: {type: integer, format: int64, description: "The ID clock, in Unix time."}
            skew_ms: {type: integer, format: int64, description: How far that is ahead of the host's.}
            auth_file: {type: string, nullable: true, description: Null if tokens are off.}
            leafctl:
              type: object
              description: How to run leafctl on this node's store, from a shell on its host.
              required: [command, user]
              properties:
                command: {type: string, description: It names a variable in place of any secret.}
                user: {type: string, nullable: true, description: Whom to run it as.}
        store:
          type: object
          required: [address, problem, identity, held, in_doubt, unflushed, asynchronous, risks,
                     lanes, other_stores, listed_at_ms, latency_us, reservations, failures, repairs]
          properties:
            address: {type: string, description: It holds no credentials.}
            problem: {type: string, nullable: true, description: Null while the store answers.}
            identity: {type: string, nullable: true, description: Null until it is known.}
            held: {type: boolean, description: Reservations wait for the nodes to check in.}
            lanes: {type: string, nullable: true, description: "Those that it owns, as in `0-4,7`."}
            other_stores:
              type: array
              description: Who had the other lanes when this store last took part in a split.
              items:
                type: object
                required: [lanes, identity, address]
                properties:
                  lanes: {type: string}
                  identity: {type: string, nullable: true}
                  address: {type: string, nullable: true}
            in_doubt: {type: boolean, description: Counters await `leafctl store resume`.}
            unflushed: {type: boolean, description: The database does not flush its commits.}
            asynchronous: {type: boolean, description: It replicates them asynchronously.}
            risks: {type: array, items: {type: string}, description: The settings behind those two.}
            listed_at_ms:
              type: integer
              format: int64
              nullable: true
              description: When it last listed its nodes and counters.
            latency_us: {type: integer, format: int64, description: Of its last answer.}
            reservations: {type: integer, format: int64}
            failures: {type: integer, format: int64}
            repairs: {type: integer, format: int64}
        nodes:
          type: array
          description: Those that a database lists, up to 300 in each state. Empty if it is embedded.
          items:
            type: object
            required: [host, listeners, version, datacenter, worker, seen_at_ms, state]
            properties:
              host: {type: string}
              listeners: {type: string}
              version: {type: string}
              datacenter: {type: integer, format: int64}
              worker: {type: integer, format: int64, nullable: true}
              seen_at_ms: {type: integer, format: int64, description: By the database's clock.}
              state: {type: string, enum: [running, silent, stopped]}
        snowflake:
          type: object
          nullable: true
          description: Null if the mode is off.
          required: [datacenter, worker, pinned, span_end_ms, layout_end_ms]
          properties:
            datacenter: {type: integer, format: int64}
            worker: {type: integer, format: int64, nullable: true, description: Null if it has none.}
            pinned: {type: boolean}
            span_end_ms:
              type: integer
              format: int64
              nullable: true
              description: The end of the time that is reserved for the worker.
            layout_end_ms: {type: integer, format: int64, description: The end of the time bits.}
        traffic:
          type: object
          required: [ids, errors, connections, parked]
          properties:
            ids:
              type: object
              description: Issued since the start, by mode.
              additionalProperties: {$ref: "#/components/schemas/Count"}
            errors:
              type: object
              description: Failed requests since the start, by error code.
              additionalProperties: {type: integer, format: int64}
            connections: {type: integer}
            parked: {type: integer, description: Requests that are waiting for IDs.}
        tag_summary:
          type: object
          nullable: true
          description: Null if IDs by tag are off. Only `matching` depends on the query.
          required: [total, loaded, matching, stopped, failing, exhausted, low_on_runway,
                     low_on_space, pressing, shortest_runway, listed_at_ms, complete]
          properties:
            total: {type: integer}
            loaded: {type: integer}
            matching: {type: integer}
            stopped: {type: integer}
            failing: {type: integer}
            exhausted: {type: integer}
            low_on_runway: {type: integer}
            low_on_space: {type: integer}
            pressing:
              type: array
              description: The three counters of most concern.
              maxItems: 3
              items: {$ref: "#/components/schemas/Tag"}
            shortest_runway: {nullable: true, allOf: [{$ref: "#/components/schemas/Tag"}]}
            listed_at_ms:
              type: integer
              format: int64
              nullable: true
              description: When the store last listed its tags.
            complete: {type: boolean, description: Whether there is a listing with every tag in it.}
        tags: {type: array, items: {$ref: "#/components/schemas/Tag"}}

    Tag:
      type: object
      description: One counter. A tag has one for plain IDs, and one for each opaque width.
      required: [tag, digits, description, known, loaded, step, issued, buffered_per_second,
                 sequence_per_second, current_size, current_left, spare_left, runway_seconds,
                 high_water, limit, used, used_by_plain_ids, refused, concern, rule, example, problem,
                 has_buffers, unreserved]
      properties:
        tag: {type: string}
        digits: {type: integer, nullable: true, description: Null unless it is opaque.}
        description: {type: string, nullable: true}
        rule:
          type: object
          nullable: true
          description: The options of `leafctl tag add`. Null for a tag with no rule.
          required: [mode, digits, max, pattern, zone, restart, keyed]
          properties:
            mode: {type: string, nullable: true}
            digits: {type: integer, nullable: true}
            max: {type: string, nullable: true}
            pattern: {type: string, nullable: true}
            zone: {type: string, nullable: true}
            restart: {type: string, nullable: true}
            keyed: {type: boolean}
        example: {type: string, nullable: true, description: An ID as the rule spells it.}
        problem: {type: string, nullable: true, description: Why its rule has stopped the tag.}
        has_buffers: {type: boolean, description: False if it serves only sequence IDs.}
        known: {type: boolean, description: False for a refused name that may be no tag.}
        loaded: {type: boolean, description: Whether it is in use on this node.}
        step: {type: integer, format: int64}
        issued: {$ref: "#/components/schemas/Count"}
        buffered_per_second: {type: number}
        sequence_per_second: {type: number}
        current_size: {$ref: "#/components/schemas/Count"}
        current_left: {$ref: "#/components/schemas/Count"}
        spare_left: {$ref: "#/components/schemas/Count"}
        runway_seconds:
          type: number
          nullable: true
          description: >-
            How long both buffers meet the recent demand, served or refused. It is 0 while they
            hold less than a refused batch, and null while they are idle.
        high_water:
          type: string
          description: >-
            The first position that no node has reserved. For a keyed or restarting tag with a last
            ID, that of its fullest counter in this period.
        limit: {type: string, description: "The first position that cannot be reserved, or 0 if unknown."}
        unreserved: {type: string, description: The positions between those two that are in this store's lanes.}
        used: {type: number, minimum: 0, maximum: 1, description: The share that is gone.}
        used_by_plain_ids:
          type: boolean
          description: Whether `used` is how near the tag's plain IDs are to this opaque width.
        refused:
          type: object
          nullable: true
          description: Requests that got 503 or 409 from this node. Null if none is remembered.
          required: [error, requests, per_second, seconds_ago]
          properties:
            error: {$ref: "#/components/schemas/ErrorCode"}
            requests: {type: integer, format: int64}
            per_second: {type: number, description: "IDs, lately."}
            seconds_ago: {type: number}
        concern: {type: string, nullable: true, enum: [stopped, failing, exhausted, runway, space, null]}
