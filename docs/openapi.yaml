# Made from the declarations of the commands by `./dev reference`.
openapi: 3.1.0
info: {title: serenebot, version: '1', description: 'Any node answers for the whole cluster.
    An argument may be in the query or in a JSON body, and an unknown one is refused. Times
    are RFC 3339 in UTC, and a missing value is null. Later releases may add members to any
    answer, and values to any enumeration.'}
servers:
- {url: 'http://127.0.0.1:8201'}
security:
- token: []
paths:
  /v1/feeds:
    post:
      operationId: subscribe
      summary: Fetch a feed now and poll it from then on
      description: Answers once the subscription and its entries are on disk. Repeating it fetches
        nothing, but changes any settings that it gives.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [url]
              properties:
                url: {type: string, description: The feed.}
                min_interval:
                  anyOf:
                  - {type: string}
                  - {type: 'null'}
                  description: The least time between its polls; null clears it.
                max_interval:
                  anyOf:
                  - {type: string}
                  - {type: 'null'}
                  description: The most time between its polls; null clears it.
                priority:
                  anyOf:
                  - enum: [low, normal, high]
                  - {type: 'null'}
                  description: Its share of polls, and its place in a backlog.
                auth:
                  anyOf:
                  - type: object
                    additionalProperties: {type: string}
                  - {type: 'null'}
                  description: 'A private feed''s credentials in JSON: username and password,
                    or bearer.'
                private: {type: boolean, description: The URL itself holds a secret.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Feed'}
        default: {$ref: '#/components/responses/failure'}
    delete:
      operationId: unsubscribe
      summary: Stop polling a feed and forget it
      parameters:
      - name: url
        in: query
        required: true
        schema: {type: string, description: The feed.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Unsubscribed'}
        default: {$ref: '#/components/responses/failure'}
    get:
      operationId: listFeeds
      summary: List the subscriptions
      parameters:
      - name: status
        in: query
        required: false
        schema:
          enum: [active, backoff, disallowed, gone]
          description: Only those in this state.
      - name: host
        in: query
        required: false
        schema: {type: string, description: Only those on this host.}
      - name: node
        in: query
        required: false
        schema: {type: string, description: Only those that this node owns.}
      - name: limit
        in: query
        required: false
        schema: {type: integer, minimum: 1, default: 500, description: 'The most rows in a page.
            More than 5,000 counts as 5,000.'}
      - name: after
        in: query
        required: false
        schema: {type: string, description: The cursor of the page before.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Feeds'}
        default: {$ref: '#/components/responses/failure'}
  /v1/feed:
    patch:
      operationId: setFeed
      summary: Change a subscription's settings
      description: A setting that is left out stays as it is.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [url]
              properties:
                url: {type: string, description: The feed.}
                min_interval:
                  anyOf:
                  - {type: string}
                  - {type: 'null'}
                  description: The least time between its polls; null clears it.
                max_interval:
                  anyOf:
                  - {type: string}
                  - {type: 'null'}
                  description: The most time between its polls; null clears it.
                priority:
                  anyOf:
                  - enum: [low, normal, high]
                  - {type: 'null'}
                  description: Its share of polls, and its place in a backlog.
                auth:
                  anyOf:
                  - type: object
                    additionalProperties: {type: string}
                  - {type: 'null'}
                  description: 'A private feed''s credentials in JSON: username and password,
                    or bearer.'
                secret_url: {type: string, description: 'A private feed''s new URL, at the same
                    origin.'}
                fetch_url:
                  anyOf:
                  - {type: string}
                  - {type: 'null'}
                  description: Where it has moved without a redirect; null clears it.
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Feed'}
        default: {$ref: '#/components/responses/failure'}
    get:
      operationId: explainFeed
      summary: 'Explain a feed: its recent polls, and when the next is due'
      parameters:
      - name: url
        in: query
        required: true
        schema: {type: string, description: The feed.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ExplainedFeed'}
        default: {$ref: '#/components/responses/failure'}
  /v1/unsubscribe:
    post:
      operationId: unsubscribeList
      summary: Unsubscribe from every feed in a list
      description: The body is a list as for an import. Repeating it is safe.
      requestBody:
        required: true
        content:
          text/x-opml: {}
          text/plain: {}
          application/jsonl: {}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RemovalTotals'}
        default: {$ref: '#/components/responses/failure'}
  /v1/import:
    post:
      operationId: import
      summary: Subscribe to every feed in a list
      description: The body is OPML, JSON Lines or one URL a line, up to 4 MB. Its content decides
        which.
      requestBody:
        required: true
        content:
          text/x-opml: {}
          text/plain: {}
          application/jsonl: {}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Imported'}
        default: {$ref: '#/components/responses/failure'}
  /v1/export:
    get:
      operationId: export
      summary: Write out every subscription
      description: Fails with 503 rather than leave out a part of the cluster.
      parameters:
      - name: format
        in: query
        required: false
        schema:
          enum: [opml, urls, jsonl]
          default: opml
          description: Opml is the default.
      responses:
        '200':
          description: Done.
          content:
            text/x-opml: {}
            text/plain: {}
            application/jsonl: {}
        default: {$ref: '#/components/responses/failure'}
  /v1/refresh:
    post:
      operationId: refresh
      summary: Make a feed due now; backoff and spacing still hold
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [url]
              properties:
                url: {type: string, description: The feed.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Feed'}
        default: {$ref: '#/components/responses/failure'}
  /v1/preview:
    get:
      operationId: preview
      summary: Show a feed's entries without subscribing
      parameters:
      - name: url
        in: query
        required: true
        schema: {type: string, description: The feed.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Preview'}
        default: {$ref: '#/components/responses/failure'}
  /v1/entries:
    get:
      operationId: listEntries
      summary: List the stored entries that a feed now has
      parameters:
      - name: url
        in: query
        required: true
        schema: {type: string, description: The feed.}
      - name: limit
        in: query
        required: false
        schema: {type: integer, minimum: 1, default: 500, description: 'The most rows in a page.
            More than 5,000 counts as 5,000.'}
      - name: after
        in: query
        required: false
        schema: {type: string, description: The cursor of the page before.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Entries'}
        default: {$ref: '#/components/responses/failure'}
  /v1/capture:
    post:
      operationId: capture
      summary: Keep a feed's latest responses for a while
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [url]
              properties:
                url: {type: string, description: The feed.}
                for: {type: string, description: 'Up to 30d, or 0s to stop (default: 1d).'}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Capture'}
        default: {$ref: '#/components/responses/failure'}
  /v1/responses:
    get:
      operationId: listResponses
      summary: Show a feed's captured responses; --json adds hops, headers and bodies
      parameters:
      - name: url
        in: query
        required: true
        schema: {type: string, description: The feed.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Responses'}
        default: {$ref: '#/components/responses/failure'}
  /v1/forecast:
    get:
      operationId: forecast
      summary: When in the week a feed is expected to post
      description: Empty until an entry has shown when the feed posts.
      parameters:
      - name: url
        in: query
        required: true
        schema: {type: string, description: The feed.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Forecast'}
        default: {$ref: '#/components/responses/failure'}
  /v1/page:
    get:
      operationId: explainPage
      summary: Show how the search for an article's image went
      parameters:
      - name: url
        in: query
        required: true
        schema: {type: string, description: The article.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Page'}
        default: {$ref: '#/components/responses/failure'}
  /v1/icon:
    get:
      operationId: describeIcon
      summary: Show or save a feed's icon
      parameters:
      - name: url
        in: query
        required: true
        schema: {type: string, description: The feed.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Icon'}
        default: {$ref: '#/components/responses/failure'}
  /v1/icon/bytes:
    get:
      operationId: getIcon
      summary: Get a feed's icon
      description: Its Content-Security-Policy keeps an SVG from running script. Pass that header
        on.
      parameters:
      - name: url
        in: query
        required: true
        schema: {type: string, description: The feed.}
      responses:
        '200':
          description: Done.
          content:
            image/*: {}
        default: {$ref: '#/components/responses/failure'}
  /v1/host:
    get:
      operationId: explainHost
      summary: 'Explain a host: its rules, its queue and our recent requests'
      parameters:
      - name: host
        in: query
        required: true
        schema: {type: string, description: A host name.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ExplainedHost'}
        default: {$ref: '#/components/responses/failure'}
  /v1/hosts:
    get:
      operationId: listHosts
      summary: List the hosts
      parameters:
      - name: limit
        in: query
        required: false
        schema: {type: integer, minimum: 1, default: 500, description: 'The most rows in a page.
            More than 5,000 counts as 5,000.'}
      - name: after
        in: query
        required: false
        schema: {type: string, description: The cursor of the page before.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Hosts'}
        default: {$ref: '#/components/responses/failure'}
  /v1/pause:
    post:
      operationId: pause
      summary: Stop all requests to a host, or to every host
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: []
              properties:
                host: {type: string, description: A host name.}
                all: {type: boolean, description: 'Every host instead, as in an incident.'}
                for: {type: string, description: 'Such as 2h or 7d (default: until resumed).'}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Host'}
        default: {$ref: '#/components/responses/failure'}
  /v1/resume:
    post:
      operationId: resume
      summary: End an operator's pause of a host, or of every host
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: []
              properties:
                host: {type: string, description: A host name.}
                all: {type: boolean, description: End pause --all instead; hosts' own pauses
                    stay.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Host'}
        default: {$ref: '#/components/responses/failure'}
  /v1/pace:
    post:
      operationId: pace
      summary: Set the gap between requests to a host; Crawl-delay still holds
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [host]
              properties:
                host: {type: string, description: A host name.}
                gap: {type: string, description: 'From 0s to 1h (default: as configured).'}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Host'}
        default: {$ref: '#/components/responses/failure'}
  /v1/events:
    get:
      operationId: readEvents
      summary: Print new and changed entries, images, icons and feed states
      description: Events come at least once, and in order within a feed. A consumer is created
        by its first use, and over HTTP only /v1/events/ack acknowledges. At most 64 requests
        wait on a node; one more gets 429.
      parameters:
      - name: consumer
        in: query
        required: false
        schema: {type: string, description: 'Print only what this consumer has not had, and
            acknowledge it.'}
      - name: partition
        in: query
        required: false
        schema: {type: string, description: 'Only the I-th of N parts of the log, such as 1/4.'}
      - name: feed
        in: query
        required: false
        schema: {type: string, description: Only this feed's; no consumer or partition.}
      - name: limit
        in: query
        required: false
        schema: {type: integer, minimum: 1, default: 500, description: 'The most rows in a page.
            More than 5,000 counts as 5,000.'}
      - name: after
        in: query
        required: false
        schema: {type: string, description: 'A receipt, to read on from without acknowledging
            it.'}
      - name: wait
        in: query
        required: false
        schema: {type: number, minimum: 0, default: 0, description: How long to wait for the
            first event; more than 60 counts as 60.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Events'}
        default: {$ref: '#/components/responses/failure'}
  /v1/events/ack:
    post:
      operationId: acknowledge
      summary: Acknowledge the events up to a receipt
      description: A receipt from before the consumer was last created or moved by a seek acknowledges
        nothing, and the answer has a warning.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [consumer, receipt]
              properties:
                consumer: {type: string, description: The consumer that read them.}
                receipt: {type: string, description: The receipt that came with them.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Acknowledged'}
        default: {$ref: '#/components/responses/failure'}
  /v1/consumers:
    get:
      operationId: listConsumers
      summary: List the consumers and how far behind they are
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Consumers'}
        default: {$ref: '#/components/responses/failure'}
    delete:
      operationId: removeConsumer
      summary: Forget a consumer
      parameters:
      - name: name
        in: query
        required: true
        schema: {type: string, description: The consumer.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Removed'}
        default: {$ref: '#/components/responses/failure'}
  /v1/consumers/seek:
    post:
      operationId: seekConsumer
      summary: Replay a consumer's events from a time
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, time]
              properties:
                name: {type: string, description: The consumer.}
                time: {type: string, description: 'Such as 2026-01-31T08:00:00Z, an age such
                    as 2h, or now.'}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Sought'}
        default: {$ref: '#/components/responses/failure'}
  /v1/stats:
    get:
      operationId: stats
      summary: Show the counters of the cluster and of each node
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Stats'}
        default: {$ref: '#/components/responses/failure'}
  /v1/actors:
    get:
      operationId: listActors
      summary: Show the actors by node and kind
      parameters:
      - name: kind
        in: query
        required: false
        schema: {type: string, description: 'Only this kind, such as feed or host.'}
      - name: node
        in: query
        required: false
        schema: {type: string, description: Only those on this node.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Actors'}
        default: {$ref: '#/components/responses/failure'}
  /v1/nodes:
    get:
      operationId: listNodes
      summary: List the nodes and their shards
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Nodes'}
        default: {$ref: '#/components/responses/failure'}
  /v1/settings:
    get:
      operationId: listSettings
      summary: Show the settings that are in force on each node
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Settings'}
        default: {$ref: '#/components/responses/failure'}
  /v1/reload:
    post:
      operationId: reload
      summary: Have every node read its configuration again
      description: If any node's file is bad, no node changes anything.
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Reloads'}
        default: {$ref: '#/components/responses/failure'}
  /v1/log-level:
    post:
      operationId: setLogLevel
      summary: Change what every node logs, until it restarts
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [level]
              properties:
                level:
                  enum: [debug, info, warn, error, 'off']
                  description: The least that is logged.
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Levels'}
        default: {$ref: '#/components/responses/failure'}
  /v1/wait:
    post:
      operationId: waitUntilSafe
      summary: Wait until it is safe to stop any one node
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: []
              properties:
                timeout: {type: string, description: Fail after this long; 10m at most.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Nodes'}
        default: {$ref: '#/components/responses/failure'}
  /v1/drain:
    post:
      operationId: drain
      summary: Hand a node's shards to the others
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string, description: The node.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Drained'}
        default: {$ref: '#/components/responses/failure'}
  /v1/undrain:
    post:
      operationId: undrain
      summary: Let a drained node take shards again
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string, description: The node.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Drained'}
        default: {$ref: '#/components/responses/failure'}
  /v1/losses:
    get:
      operationId: listLosses
      summary: List the shards that went on without their newest copies
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Losses'}
        default: {$ref: '#/components/responses/failure'}
    delete:
      operationId: writeOffLosses
      summary: Stop reporting losses whose copies will not return
      description: A copy that returns after all is still read.
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/WrittenOff'}
        default: {$ref: '#/components/responses/failure'}
  /v1/keys:
    get:
      operationId: listKeys
      summary: List the signing keys
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Keys'}
        default: {$ref: '#/components/responses/failure'}
  /v1/keys/rotate:
    post:
      operationId: rotateKeys
      summary: Publish a new signing key and schedule the switch
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Keys'}
        default: {$ref: '#/components/responses/failure'}
  /v1/backup:
    post:
      operationId: backUp
      summary: Write a consistent copy of each node's store
      description: The folder must be an absolute path.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [dir]
              properties:
                dir: {type: string, description: A folder on each node's own machine.}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Backup'}
        default: {$ref: '#/components/responses/failure'}
  /v1/tokens:
    get:
      operationId: listTokens
      summary: List the tokens of the HTTP API
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Tokens'}
        default: {$ref: '#/components/responses/failure'}
    post:
      operationId: addToken
      summary: Make a token, and show it once
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, scope]
              properties:
                name: {type: string, description: 'The token''s name, which the log gives for
                    its changes.'}
                scope:
                  enum: [read, app, admin, mirror]
                  description: What it may do.
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/NewToken'}
        default: {$ref: '#/components/responses/failure'}
    delete:
      operationId: removeToken
      summary: Revoke a token
      parameters:
      - name: name
        in: query
        required: true
        schema: {type: string, description: 'The token''s name, which the log gives for its
            changes.'}
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Removed'}
        default: {$ref: '#/components/responses/failure'}
  /v1:
    get:
      operationId: listOperations
      summary: What this node offers under /v1
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Operations'}
        default: {$ref: '#/components/responses/failure'}
  /healthz:
    get:
      operationId: health
      summary: Whether the process is serving
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Alive'}
        default: {$ref: '#/components/responses/failure'}
      security: []
  /readyz:
    get:
      operationId: readiness
      summary: Whether this node is fetching
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Ready'}
        default: {$ref: '#/components/responses/failure'}
        '503':
          description: It has had to stop.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Ready'}
      security: []
  /metrics:
    get:
      operationId: metrics
      summary: This node's metrics, for Prometheus
      responses:
        '200':
          description: Done.
          content:
            text/plain: {}
        default: {$ref: '#/components/responses/failure'}
      security: []
  /mirror/{url}:
    get:
      operationId: mirror
      summary: A feed's latest document, for a reader
      responses:
        '200':
          description: Done.
          content:
            '*/*': {}
        default: {$ref: '#/components/responses/failure'}
      parameters:
      - name: url
        in: path
        required: true
        description: The feed's whole URL, with its query, and not percent-encoded.
        schema: {type: string}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: 'The content of api.token, or a token from
        /v1/tokens. GET /v1 gives each operation''s scope.'}
  responses:
    failure:
      description: Refused or failed. With retry_at comes a Retry-After header.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Failure'}
  schemas:
    FeedStatus:
      enum: [active, backoff, disallowed, gone]
    ErrorCode:
      enum: [unavailable, bad_url, not_found, robots_disallowed, not_a_feed, http_error, rate_limited,
        bot_challenge, blocked_address, host_paused, too_large, timeout, dns, tls, connect,
        redirect_loop, usage, bad_config, bad_file, no_node, unauthorized, unreadable, forbidden,
        feed_unauthorized, feed_forbidden, feed_not_found, feed_gone]
    AnnouncedFeed:
      type: object
      required: [url, title, type]
      properties:
        url: {type: string}
        title:
          type: [string, 'null']
        type:
          type: [string, 'null']
    Error:
      type: object
      required: [code, message]
      properties:
        code: {$ref: '#/components/schemas/ErrorCode'}
        message: {type: string}
        retry_at: {type: string, format: date-time}
        candidates:
          type: array
          items: {type: string}
          description: With not_a_feed, the feeds that the page announces. With not_found, subscribed
            feeds that nearly match.
        feeds:
          type: array
          items: {$ref: '#/components/schemas/AnnouncedFeed'}
          description: The same, with their titles and types.
        http_status: {type: integer, description: 'Of the publisher''s answer, if one came.'}
    Priority:
      enum: [low, normal, high]
    Push:
      type: object
      required: [hub, expires_at]
      properties:
        hub: {type: string}
        expires_at: {type: string, format: date-time}
    WantedBy:
      enum: [application, mirror, both]
    Feed:
      type: object
      required: [url, fetch_url, title, site_url, icon_url, status, node, etag, last_modified,
        failures, last_poll_at, next_poll_at, next_poll_reason, last_error, interval_seconds,
        min_interval, max_interval, priority, self_url, hubs, push, warnings, description, language,
        image_url, same_as, private, push_error, wanted_by, waiting_for]
      properties:
        url: {type: string, description: 'The feed''s name, as events give it.'}
        fetch_url: {type: string, description: Differs from url once the feed has moved.}
        title:
          type: [string, 'null']
        site_url:
          type: [string, 'null']
        icon_url:
          type: [string, 'null']
        status: {$ref: '#/components/schemas/FeedStatus'}
        node: {type: string}
        etag:
          type: [string, 'null']
        last_modified:
          type: [string, 'null']
        failures: {type: integer, description: Failed polls in a row.}
        last_poll_at:
          type: [string, 'null']
          format: date-time
        next_poll_at:
          type: [string, 'null']
          format: date-time
        next_poll_reason: {type: string}
        last_error:
          oneOf:
          - {$ref: '#/components/schemas/Error'}
          - {type: 'null'}
        interval_seconds: {type: integer}
        min_interval:
          type: [string, 'null']
          description: Its own, such as 5m; null if it has none.
        max_interval:
          type: [string, 'null']
          description: Likewise.
        priority: {$ref: '#/components/schemas/Priority'}
        self_url:
          type: [string, 'null']
        hubs:
          type: array
          items: {type: string}
          description: The WebSub hubs that it names.
        push:
          oneOf:
          - {$ref: '#/components/schemas/Push'}
          - {type: 'null'}
          description: Its WebSub lease, while a hub has confirmed one.
        warnings:
          type: array
          items: {type: string}
          description: What is amiss although its polls succeed.
        description:
          type: [string, 'null']
        language:
          type: [string, 'null']
        image_url:
          type: [string, 'null']
        same_as:
          type: [string, 'null']
          description: The name of another subscribed feed that this one leads to.
        private: {type: boolean}
        push_error:
          type: [string, 'null']
          description: Why the latest request to its hub gave no lease.
        wanted_by: {$ref: '#/components/schemas/WantedBy', description: A feed that only the
            mirror wants has no entries or events.}
        waiting_for:
          type: [string, 'null']
          description: What holds up a feed that is due or whose host is paused.
    Warnings:
      type: array
      items: {type: string}
      description: Present when something is amiss, such as a part of the cluster being out
        of reach.
    Unsubscribed:
      type: object
      required: [url, unsubscribed]
      properties:
        url: {type: string}
        unsubscribed: {const: true}
        warnings: {$ref: '#/components/schemas/Warnings'}
    RemovalTotals:
      type: object
      required: [removed, not_subscribed, rejected]
      properties:
        removed: {type: integer}
        not_subscribed: {type: integer}
        rejected: {type: integer, description: The lines that have no usable URL.}
        warnings: {$ref: '#/components/schemas/Warnings'}
    ImportResult:
      enum: [added, already, rejected]
    ImportedLine:
      type: object
      required: [line, given, url, result, title, folder, message]
      properties:
        line: {type: integer}
        given:
          type: [string, 'null']
          description: The URL as written; null for a private feed.
        url:
          type: [string, 'null']
          description: The feed's name; null if the line was rejected.
        result: {$ref: '#/components/schemas/ImportResult'}
        title:
          type: [string, 'null']
        folder:
          type: [string, 'null']
          description: OPML's folders, joined by slashes.
        message:
          type: [string, 'null']
          description: Why it was rejected.
    Imported:
      type: object
      required: [added, already, rejected, feeds]
      properties:
        added: {type: integer}
        already: {type: integer}
        rejected: {type: integer}
        feeds:
          type: array
          items: {$ref: '#/components/schemas/ImportedLine'}
        warnings: {$ref: '#/components/schemas/Warnings'}
    Enclosure:
      type: object
      required: [url, type, length]
      properties:
        url: {type: string}
        type:
          type: [string, 'null']
        length:
          type: [integer, 'null']
    Author:
      type: object
      required: [name, url]
      properties:
        name:
          type: [string, 'null']
        url:
          type: [string, 'null']
    Transcript:
      type: object
      required: [url, type, language]
      properties:
        url: {type: string}
        type:
          type: [string, 'null']
        language:
          type: [string, 'null']
    Chapter:
      type: object
      required: [start_seconds, title]
      properties:
        start_seconds: {type: number}
        title:
          type: [string, 'null']
    Podcast:
      type: object
      required: [duration_seconds, episode, season, explicit, chapters_url, transcripts, chapters]
      properties:
        duration_seconds:
          type: [integer, 'null']
        episode:
          type: [integer, 'null']
        season:
          type: [integer, 'null']
        explicit:
          type: [boolean, 'null']
        chapters_url:
          type: [string, 'null']
        transcripts:
          type: array
          items: {$ref: '#/components/schemas/Transcript'}
        chapters:
          type: array
          items: {$ref: '#/components/schemas/Chapter'}
    Entry:
      type: object
      required: [key, revision, id, url, title, author, published, updated, summary, content_html,
        image_url, enclosures, tags, authors, language, comments_url, external_url, podcast,
        content_raw]
      properties:
        key: {type: string, description: 'Names the entry within its feed, for good.'}
        revision: {type: string, description: A hash of what a person could see or follow in
            it.}
        id:
          type: [string, 'null']
          description: The publisher's own.
        url:
          type: [string, 'null']
        title:
          type: [string, 'null']
          description: Plain text.
        author:
          type: [string, 'null']
          description: Plain text.
        published:
          type: [string, 'null']
          format: date-time
        updated:
          type: [string, 'null']
          format: date-time
        summary:
          type: [string, 'null']
          description: Plain text.
        content_html:
          type: [string, 'null']
          description: Sanitised.
        image_url:
          type: [string, 'null']
        enclosures:
          type: array
          items: {$ref: '#/components/schemas/Enclosure'}
        tags:
          type: array
          items: {type: string}
          description: Plain text.
        authors:
          type: array
          items: {$ref: '#/components/schemas/Author'}
        language:
          type: [string, 'null']
          description: Its own, else the feed's.
        comments_url:
          type: [string, 'null']
        external_url:
          type: [string, 'null']
          description: What a link blog or FeedBurner points to.
        podcast:
          oneOf:
          - {$ref: '#/components/schemas/Podcast'}
          - {type: 'null'}
        content_raw:
          type: [string, 'null']
          description: The publisher's own HTML, which is not safe to show. Only with [content]
            raw.
    Preview:
      type: object
      required: [from_store, entries, title, site_url, icon_url, description, language, image_url]
      properties:
        from_store: {type: boolean}
        entries:
          type: array
          items: {$ref: '#/components/schemas/Entry'}
        title:
          type: [string, 'null']
        site_url:
          type: [string, 'null']
        icon_url:
          type: [string, 'null']
        description:
          type: [string, 'null']
        language:
          type: [string, 'null']
        image_url:
          type: [string, 'null']
        warnings: {$ref: '#/components/schemas/Warnings'}
    Poll:
      type: object
      required: [at, status, outcome, entries]
      properties:
        at: {type: string, format: date-time}
        status:
          type: [integer, 'null']
        outcome: {type: string, description: 'changed, unchanged or an error code.'}
        entries: {type: integer}
    ExplainedFeed:
      type: object
      required: [url, fetch_url, title, site_url, icon_url, status, node, etag, last_modified,
        failures, last_poll_at, next_poll_at, next_poll_reason, last_error, interval_seconds,
        min_interval, max_interval, priority, self_url, hubs, push, warnings, description, language,
        image_url, same_as, private, push_error, wanted_by, waiting_for, host, recent_polls]
      properties:
        url: {type: string, description: 'The feed''s name, as events give it.'}
        fetch_url: {type: string, description: Differs from url once the feed has moved.}
        title:
          type: [string, 'null']
        site_url:
          type: [string, 'null']
        icon_url:
          type: [string, 'null']
        status: {$ref: '#/components/schemas/FeedStatus'}
        node: {type: string}
        etag:
          type: [string, 'null']
        last_modified:
          type: [string, 'null']
        failures: {type: integer, description: Failed polls in a row.}
        last_poll_at:
          type: [string, 'null']
          format: date-time
        next_poll_at:
          type: [string, 'null']
          format: date-time
        next_poll_reason: {type: string}
        last_error:
          oneOf:
          - {$ref: '#/components/schemas/Error'}
          - {type: 'null'}
        interval_seconds: {type: integer}
        min_interval:
          type: [string, 'null']
          description: Its own, such as 5m; null if it has none.
        max_interval:
          type: [string, 'null']
          description: Likewise.
        priority: {$ref: '#/components/schemas/Priority'}
        self_url:
          type: [string, 'null']
        hubs:
          type: array
          items: {type: string}
          description: The WebSub hubs that it names.
        push:
          oneOf:
          - {$ref: '#/components/schemas/Push'}
          - {type: 'null'}
          description: Its WebSub lease, while a hub has confirmed one.
        warnings:
          type: array
          items: {type: string}
          description: What is amiss although its polls succeed.
        description:
          type: [string, 'null']
        language:
          type: [string, 'null']
        image_url:
          type: [string, 'null']
        same_as:
          type: [string, 'null']
          description: The name of another subscribed feed that this one leads to.
        private: {type: boolean}
        push_error:
          type: [string, 'null']
          description: Why the latest request to its hub gave no lease.
        wanted_by: {$ref: '#/components/schemas/WantedBy', description: A feed that only the
            mirror wants has no entries or events.}
        waiting_for:
          type: [string, 'null']
          description: What holds up a feed that is due or whose host is paused.
        host: {type: string}
        recent_polls:
          type: array
          items: {$ref: '#/components/schemas/Poll'}
    Feeds:
      type: object
      required: [feeds, cursor]
      properties:
        feeds:
          type: array
          items: {$ref: '#/components/schemas/Feed'}
        cursor:
          type: [string, 'null']
          description: Null on the last page. A page before it may be short or even empty.
        warnings: {$ref: '#/components/schemas/Warnings'}
    Entries:
      type: object
      required: [entries, cursor]
      properties:
        entries:
          type: array
          items: {$ref: '#/components/schemas/Entry'}
        cursor:
          type: [string, 'null']
          description: Null on the last page. A page before it may be short or even empty.
        warnings: {$ref: '#/components/schemas/Warnings'}
    Capture:
      type: object
      required: [url, until]
      properties:
        url: {type: string}
        until: {type: string, format: date-time}
        warnings: {$ref: '#/components/schemas/Warnings'}
    Header:
      type: object
      required: [name, value]
      properties:
        name: {type: string}
        value: {type: string}
    CapturedHop:
      type: object
      required: [url, request_headers, status, headers]
      properties:
        url: {type: string}
        request_headers:
          type: array
          items: {$ref: '#/components/schemas/Header'}
          description: The conditional ones.
        status:
          type: [integer, 'null']
        headers:
          type: array
          items: {$ref: '#/components/schemas/Header'}
          description: Without the values of cookies.
    CapturedResponse:
      type: object
      required: [at, url, status, error, hops, headers, bytes, body, truncated]
      properties:
        at: {type: string, format: date-time}
        url: {type: string}
        status:
          type: [integer, 'null']
        error:
          oneOf:
          - {$ref: '#/components/schemas/Error'}
          - {type: 'null'}
        hops:
          type: array
          items: {$ref: '#/components/schemas/CapturedHop'}
          description: Every request of the poll, the last one too.
        headers:
          type: array
          items: {$ref: '#/components/schemas/Header'}
        bytes: {type: integer}
        body: {type: string, description: 'Its first megabyte, decompressed. That of an error
            is never read.'}
        truncated: {type: boolean}
    Responses:
      type: object
      required: [responses]
      properties:
        responses:
          type: array
          items: {$ref: '#/components/schemas/CapturedResponse'}
        warnings: {$ref: '#/components/schemas/Warnings'}
    ForecastDay:
      type: object
      required: [day, hours]
      properties:
        day: {type: string, description: From Monday to Sunday.}
        hours:
          type: array
          items: {type: number}
          description: The entries expected in each of its 24 hours, in UTC.
    Forecast:
      type: object
      required: [forecast]
      properties:
        forecast:
          type: array
          items: {$ref: '#/components/schemas/ForecastDay'}
        warnings: {$ref: '#/components/schemas/Warnings'}
    PageStatus:
      enum: [pending, found, none, disallowed, retrying, resting, gone]
    Page:
      type: object
      required: [url, status, image_url, attempts, next_attempt_at, last_error]
      properties:
        url: {type: string}
        status: {$ref: '#/components/schemas/PageStatus'}
        image_url:
          type: [string, 'null']
        attempts: {type: integer}
        next_attempt_at:
          type: [string, 'null']
          format: date-time
        last_error:
          type: [string, 'null']
          description: Why the page could not be parsed.
        warnings: {$ref: '#/components/schemas/Warnings'}
    IconSource:
      enum: [feed, site]
    Icon:
      type: object
      required: [feed_url, icon_url, source, media_type, size, checked_at]
      properties:
        feed_url: {type: string}
        icon_url: {type: string}
        source: {$ref: '#/components/schemas/IconSource'}
        media_type: {type: string}
        size: {type: integer}
        checked_at: {type: string, format: date-time}
        warnings: {$ref: '#/components/schemas/Warnings'}
    Robots:
      type: object
      required: [origin, status, fetched_at, expires_at, group, rules, crawl_delay]
      properties:
        origin: {type: string}
        status:
          type: [integer, 'null']
        fetched_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}
        group: {type: string, description: 'The group in force, by the bot''s name or *.'}
        rules: {type: integer, description: How many Allow and Disallow lines it has.}
        crawl_delay:
          type: [number, 'null']
    Request:
      type: object
      required: [at, purpose, url, status, error]
      properties:
        at: {type: string, format: date-time}
        purpose: {type: string}
        url: {type: string}
        status:
          type: [integer, 'null']
        error:
          oneOf:
          - {$ref: '#/components/schemas/ErrorCode'}
          - {type: 'null'}
    Day:
      type: object
      required: [day, purpose, status, requests, bytes]
      properties:
        day: {type: string, description: 'In UTC, such as 2026-01-31.'}
        purpose: {type: string}
        status:
          type: [integer, 'null']
        requests: {type: integer}
        bytes: {type: integer, description: 'Of the bodies that were read, decompressed.'}
    ExplainedHost:
      type: object
      required: [host, node, crawl_delay, spacing, queued, in_flight, requests, paused_until,
        pause_reason, gap, feeds, robots, recent, round_seconds, days, address, waiting_for,
        slowed_until]
      properties:
        host: {type: string}
        node: {type: string}
        crawl_delay:
          type: [number, 'null']
          description: Seconds, from robots.txt.
        spacing: {type: number, description: Seconds from a response to the next poll.}
        queued: {type: integer}
        in_flight: {type: integer}
        requests: {type: integer}
        paused_until:
          type: [string, 'null']
          format: date-time
          description: In the year 9999 for a pause with no end.
        pause_reason:
          type: [string, 'null']
        gap:
          type: [number, 'null']
          description: Seconds, if pace has set it.
        feeds:
          type: [integer, 'null']
          description: Those that are polled there; null while a node is out of reach.
        robots:
          type: array
          items: {$ref: '#/components/schemas/Robots'}
        recent:
          type: array
          items: {$ref: '#/components/schemas/Request'}
        round_seconds: {type: number, description: The least time that it takes to poll each
            of them once.}
        days:
          type: array
          items: {$ref: '#/components/schemas/Day'}
        address:
          type: [string, 'null']
          description: Of its server, as last used.
        waiting_for:
          type: [string, 'null']
          description: What would hold up a request beyond its spacing and any pause.
        slowed_until:
          type: [string, 'null']
          format: date-time
          description: While its spacing is one that its 429s have taught.
        warnings: {$ref: '#/components/schemas/Warnings'}
    Host:
      type: object
      required: [host, node, crawl_delay, spacing, queued, in_flight, requests, paused_until,
        pause_reason, gap]
      properties:
        host: {type: string}
        node: {type: string}
        crawl_delay:
          type: [number, 'null']
          description: Seconds, from robots.txt.
        spacing: {type: number, description: Seconds from a response to the next poll.}
        queued: {type: integer}
        in_flight: {type: integer}
        requests: {type: integer}
        paused_until:
          type: [string, 'null']
          format: date-time
          description: In the year 9999 for a pause with no end.
        pause_reason:
          type: [string, 'null']
        gap:
          type: [number, 'null']
          description: Seconds, if pace has set it.
        warnings: {$ref: '#/components/schemas/Warnings'}
    Hosts:
      type: object
      required: [hosts, cursor]
      properties:
        hosts:
          type: array
          items: {$ref: '#/components/schemas/Host'}
        cursor:
          type: [string, 'null']
          description: Null on the last page. A page before it may be short or even empty.
        warnings: {$ref: '#/components/schemas/Warnings'}
    EntryChange:
      enum: [new, updated]
    EntryEvent:
      type: object
      required: [type, at, feed_url, change, entry, backfill, cause]
      properties:
        type: {const: entry}
        at: {type: string, format: date-time}
        feed_url: {type: string}
        change: {$ref: '#/components/schemas/EntryChange'}
        entry: {$ref: '#/components/schemas/Entry'}
        backfill: {type: boolean, description: The feed's first document listed the entry.}
        cause:
          type: [string, 'null']
          description: Why it counts as new or updated, in words.
    ImageEvent:
      type: object
      required: [type, at, feed_url, entry_key, image_url]
      properties:
        type: {const: image}
        at: {type: string, format: date-time}
        feed_url: {type: string}
        entry_key: {type: string}
        image_url: {type: string}
    IconEvent:
      type: object
      required: [type, at, feed_url, icon_url, media_type]
      properties:
        type: {const: icon}
        at: {type: string, format: date-time}
        feed_url: {type: string}
        icon_url: {type: string}
        media_type: {type: string}
    FeedEvent:
      type: object
      required: [type, at, feed_url, status, fetch_url, feed, changed]
      properties:
        type: {const: feed}
        at: {type: string, format: date-time}
        feed_url: {type: string}
        status: {$ref: '#/components/schemas/FeedStatus'}
        fetch_url: {type: string}
        feed:
          oneOf:
          - {$ref: '#/components/schemas/Feed'}
          - {type: 'null'}
          description: Null only in an event that 0.1.0 logged.
        changed:
          type: array
          items: {type: string}
          description: The members of feed that caused the event.
    UnknownEvent:
      type: object
      required: [type, at, feed_url]
      properties:
        type: {const: unknown}
        at: {type: string, format: date-time}
        feed_url: {type: string}
    Events:
      type: object
      required: [events, receipt]
      properties:
        events:
          type: array
          items:
            oneOf:
            - {$ref: '#/components/schemas/EntryEvent'}
            - {$ref: '#/components/schemas/ImageEvent'}
            - {$ref: '#/components/schemas/IconEvent'}
            - {$ref: '#/components/schemas/FeedEvent'}
            - {$ref: '#/components/schemas/UnknownEvent'}
        receipt: {type: string}
        warnings: {$ref: '#/components/schemas/Warnings'}
    Acknowledged:
      type: object
      required: [acknowledged]
      properties:
        acknowledged: {const: true}
        warnings: {$ref: '#/components/schemas/Warnings'}
    Consumer:
      type: object
      required: [name, lag, oldest_unread_at, has_acknowledged, missed]
      properties:
        name: {type: string}
        lag: {type: integer, description: Events not yet acknowledged.}
        oldest_unread_at:
          type: [string, 'null']
          format: date-time
        has_acknowledged: {type: boolean, description: Whether it has ever acknowledged an event.}
        missed: {type: integer, description: Events that were dropped before it had. A seek
            sets it to 0.}
    Consumers:
      type: object
      required: [consumers]
      properties:
        consumers:
          type: array
          items: {$ref: '#/components/schemas/Consumer'}
        warnings: {$ref: '#/components/schemas/Warnings'}
    Removed:
      type: object
      required: [name, removed]
      properties:
        name: {type: string}
        removed: {const: true}
        warnings: {$ref: '#/components/schemas/Warnings'}
    Sought:
      type: object
      required: [name, time]
      properties:
        name: {type: string}
        time: {type: string, format: date-time}
        warnings: {$ref: '#/components/schemas/Warnings'}
    BusyHost:
      type: object
      required: [host, queued, requests]
      properties:
        host: {type: string}
        queued: {type: integer}
        requests: {type: integer}
    PausedHost:
      type: object
      required: [host, paused_until]
      properties:
        host: {type: string}
        paused_until: {type: string, format: date-time}
    NodeStats:
      type: object
      required: [name, up, ready, trouble, shards]
      properties:
        name: {type: string}
        up: {type: boolean}
        ready: {type: boolean}
        trouble:
          type: [string, 'null']
        shards: {type: integer}
        feeds: {type: integer}
        hosts: {type: integer}
        requests: {type: integer}
        polls: {type: integer, description: 'Like the other counters, since each node started.'}
        not_modified: {type: integer}
        entries: {type: integer}
        errors: {type: integer}
        overdue: {type: integer, description: 'Each node counts one for each host beyond the
            first hundred, and stops at about 10,000 beyond those running.'}
        in_flight: {type: integer}
        event_log_bytes: {type: integer}
        lag_seconds: {type: integer}
        idle: {type: boolean}
        event_log_budget_bytes: {type: integer}
    Stats:
      type: object
      required: [feeds, hosts, requests, polls, not_modified, entries, errors, overdue, in_flight,
        event_log_bytes, lag_seconds, idle, event_log_budget_bytes, busiest_hosts, paused_hosts,
        nodes, at, all_paused_until]
      properties:
        feeds: {type: integer}
        hosts: {type: integer}
        requests: {type: integer}
        polls: {type: integer, description: 'Like the other counters, since each node started.'}
        not_modified: {type: integer}
        entries: {type: integer}
        errors: {type: integer}
        overdue: {type: integer, description: 'Each node counts one for each host beyond the
            first hundred, and stops at about 10,000 beyond those running.'}
        in_flight: {type: integer}
        event_log_bytes: {type: integer}
        lag_seconds: {type: integer}
        idle: {type: boolean}
        event_log_budget_bytes: {type: integer}
        busiest_hosts:
          type: array
          items: {$ref: '#/components/schemas/BusyHost'}
        paused_hosts:
          type: array
          items: {$ref: '#/components/schemas/PausedHost'}
          description: Up to ten for each node.
        nodes:
          type: array
          items: {$ref: '#/components/schemas/NodeStats'}
        at: {type: string, format: date-time, description: The cluster's time.}
        all_paused_until:
          type: [string, 'null']
          format: date-time
          description: While pause --all holds; in the year 9999 if it has no end.
        warnings: {$ref: '#/components/schemas/Warnings'}
    Mailbox:
      type: object
      required: [name, mailbox]
      properties:
        name: {type: string}
        mailbox: {type: integer}
    ActorKind:
      type: object
      required: [node, kind, count, messages, mailbox, handling_seconds, restarts, deepest]
      properties:
        node: {type: string}
        kind: {type: string}
        count: {type: integer}
        messages: {type: integer}
        mailbox: {type: integer}
        handling_seconds: {type: number}
        restarts: {type: integer}
        deepest:
          type: array
          items: {$ref: '#/components/schemas/Mailbox'}
    Actors:
      type: object
      required: [actors]
      properties:
        actors:
          type: array
          items: {$ref: '#/components/schemas/ActorKind'}
        warnings: {$ref: '#/components/schemas/Warnings'}
    Node:
      type: object
      required: [name, up, egress, shards, standby_shards, draining, trouble, version, unprotected_shards,
        moving_shards, replication_lag_seconds, replicated_bytes, api, ipv6_egress, differing_settings,
        given_up_shards]
      properties:
        name: {type: string}
        up: {type: boolean}
        egress:
          type: [string, 'null']
        shards: {type: integer}
        standby_shards: {type: integer}
        draining: {type: boolean}
        trouble:
          type: [string, 'null']
        version:
          type: [string, 'null']
        unprotected_shards: {type: integer, description: Those that it owns and that lack a
            current copy elsewhere.}
        moving_shards: {type: integer, description: 'Those that are changing their owner or
            standby, or refilling etcd.'}
        replication_lag_seconds: {type: number, description: The age of the oldest write that
            a standby may lack.}
        replicated_bytes: {type: integer, description: Sent to other nodes' copies since it
            started.}
        api:
          type: [string, 'null']
          description: The host and port of its HTTP API; null if it has no such listener.
        ipv6_egress:
          type: [string, 'null']
          description: Its second address, if it has one of each family.
        differing_settings:
          type: array
          items: {type: string}
          description: Those in force here that some other node does not share.
        given_up_shards: {type: integer, description: Those that it owns and that `losses` lists.}
    Nodes:
      type: object
      required: [nodes]
      properties:
        nodes:
          type: array
          items: {$ref: '#/components/schemas/Node'}
        warnings: {$ref: '#/components/schemas/Warnings'}
    Setting:
      type: object
      required: [name, value, nodes]
      properties:
        name: {type: string}
        value:
          type: [string, 'null']
        nodes:
          type: array
          items: {type: string}
          description: Those on which this value is in force.
    Settings:
      type: object
      required: [settings]
      properties:
        settings:
          type: array
          items: {$ref: '#/components/schemas/Setting'}
        warnings: {$ref: '#/components/schemas/Warnings'}
    Reloaded:
      type: object
      required: [node, changed, needs_restart]
      properties:
        node: {type: string}
        changed:
          type: array
          items: {type: string}
        needs_restart:
          type: array
          items: {type: string}
    Reloads:
      type: object
      required: [reloads]
      properties:
        reloads:
          type: array
          items: {$ref: '#/components/schemas/Reloaded'}
        warnings: {$ref: '#/components/schemas/Warnings'}
    LogLevel:
      type: object
      required: [node, level]
      properties:
        node: {type: string}
        level: {type: string}
    Levels:
      type: object
      required: [levels]
      properties:
        levels:
          type: array
          items: {$ref: '#/components/schemas/LogLevel'}
        warnings: {$ref: '#/components/schemas/Warnings'}
    Drained:
      type: object
      required: [name, shards]
      properties:
        name: {type: string}
        shards: {type: integer}
        warnings: {$ref: '#/components/schemas/Warnings'}
    Loss:
      type: object
      required: [shard, node, missing_from, missing_until, last_on]
      properties:
        shard: {type: integer}
        node: {type: string, description: The shard's owner now.}
        missing_from:
          type: [string, 'null']
          format: date-time
          description: Events since then may be missing; null if any earlier one may be too.
        missing_until: {type: string, format: date-time}
        last_on:
          type: array
          items: {type: string}
          description: The nodes whose disks had them. Any one will do.
    Losses:
      type: object
      required: [losses]
      properties:
        losses:
          type: array
          items: {$ref: '#/components/schemas/Loss'}
        warnings: {$ref: '#/components/schemas/Warnings'}
    WrittenOff:
      type: object
      required: [shards]
      properties:
        shards: {type: integer}
        warnings: {$ref: '#/components/schemas/Warnings'}
    KeyState:
      enum: [published, signing, retiring]
    Key:
      type: object
      required: [key_id, state, signs_from, retires_at]
      properties:
        key_id: {type: string}
        state: {$ref: '#/components/schemas/KeyState'}
        signs_from: {type: string, format: date-time}
        retires_at:
          type: [string, 'null']
          format: date-time
    Keys:
      type: object
      required: [keys]
      properties:
        keys:
          type: array
          items: {$ref: '#/components/schemas/Key'}
        warnings: {$ref: '#/components/schemas/Warnings'}
    Copy:
      type: object
      required: [node, path]
      properties:
        node: {type: string}
        path: {type: string}
    Backup:
      type: object
      required: [backup]
      properties:
        backup:
          type: array
          items: {$ref: '#/components/schemas/Copy'}
        warnings: {$ref: '#/components/schemas/Warnings'}
    Scope:
      enum: [read, app, admin, mirror]
    Token:
      type: object
      required: [name, scope, created_at, last_used_at]
      properties:
        name: {type: string}
        scope: {$ref: '#/components/schemas/Scope'}
        created_at:
          type: [string, 'null']
          format: date-time
        last_used_at:
          type: [string, 'null']
          format: date-time
          description: On any node, to within a minute.
    Tokens:
      type: object
      required: [tokens]
      properties:
        tokens:
          type: array
          items: {$ref: '#/components/schemas/Token'}
        warnings: {$ref: '#/components/schemas/Warnings'}
    NewToken:
      type: object
      required: [name, scope, token]
      properties:
        name: {type: string}
        scope: {$ref: '#/components/schemas/Scope'}
        token: {type: string, description: It is never shown again.}
        warnings: {$ref: '#/components/schemas/Warnings'}
    Ready:
      type: object
      required: [ready]
      properties:
        ready: {type: boolean}
    Parameter:
      type: object
      required: [name, required]
      properties:
        name: {type: string}
        required: {type: boolean}
    Operation:
      type: object
      required: [method, path, summary, parameters, scope]
      properties:
        method: {type: string}
        path: {type: string}
        summary: {type: string}
        parameters:
          type: array
          items: {$ref: '#/components/schemas/Parameter'}
        scope: {$ref: '#/components/schemas/Scope'}
    Operations:
      type: object
      required: [operations, token]
      properties:
        operations:
          type: array
          items: {$ref: '#/components/schemas/Operation'}
        token: {$ref: '#/components/schemas/Token'}
    Alive:
      type: object
      required: [alive]
      properties:
        alive: {const: true}
    Failure:
      type: object
      required: [error]
      properties:
        error: {$ref: '#/components/schemas/Error'}
