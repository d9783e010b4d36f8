// What the page reads of the HTTP API's answers; see docs/openapi.yaml. Times are RFC 3339.

/** @typedef {{warnings?: string[]}} Warned */
/** @typedef {"read" | "app" | "admin"} Scope */
/** @typedef {{name: string, scope: Scope}} Token */

/**
 * @typedef {{url: string, fetch_url: string, title: ?string, site_url: ?string, node: string,
 *   status: "active" | "backoff" | "disallowed" | "gone", failures: number, etag: ?string,
 *   last_modified: ?string, last_poll_at: ?string, next_poll_at: ?string, next_poll_reason: string,
 *   last_error: ?{code: string, message: string, http_status?: number}, interval_seconds: number,
 *   min_interval: ?string, max_interval: ?string, priority: string, warnings: string[],
 *   push: ?{hub: string, expires_at: string}, push_error: ?string, same_as: ?string,
 *   private: boolean, waiting_for: ?string, wanted_by: "application" | "mirror" | "both"}} Feed
 */
/** @typedef {{at: string, status: ?number, outcome: string, entries: number}} Poll */
/** @typedef {Feed & {host: string, recent_polls: Poll[]}} ExplainedFeed */
/** @typedef {{key: string, url: ?string, title: ?string, published: ?string}} Entry */
/** @typedef {{day: string, hours: number[]}} ForecastDay */

/**
 * @typedef {{host: string, node: string, crawl_delay: ?number, spacing: number, gap: ?number,
 *   queued: number, in_flight: number, requests: number, paused_until: ?string,
 *   pause_reason: ?string}} Host
 */
/**
 * @typedef {{origin: string, status: ?number, fetched_at: string, expires_at: string,
 *   group: string, rules: number, crawl_delay: ?number}} Robots
 */
/** @typedef {{at: string, purpose: string, url: string, status: ?number, error: ?string}} Sent */
/**
 * @typedef {{day: string, purpose: string, status: ?number, requests: number,
 *   bytes: number}} DayCount
 */
/**
 * @typedef {Host & Warned & {feeds: ?number, robots: Robots[], recent: Sent[],
 *   round_seconds: number, days: DayCount[], address: ?string, waiting_for: ?string,
 *   slowed_until: ?string}} ExplainedHost
 */

/**
 * @typedef {{feeds: number, hosts: number, polls: number, not_modified: number, entries: number,
 *   errors: number, overdue: number, in_flight: number, lag_seconds: number,
 *   event_log_bytes: number, event_log_budget_bytes: number}} Counters
 */
/**
 * @typedef {Partial<Counters> & {name: string, ready: boolean, trouble: ?string,
 *   shards: number}} NodeStats
 */
/**
 * @typedef {Counters & Warned & {at: string, all_paused_until: ?string, nodes: NodeStats[],
 *   busiest_hosts: {host: string, queued: number, requests: number}[],
 *   paused_hosts: {host: string, paused_until: string}[]}} Stats
 */
/**
 * @typedef {{name: string, up: boolean, api: ?string, egress: ?string, version: ?string,
 *   shards: number, standby_shards: number, unprotected_shards: number, moving_shards: number,
 *   replication_lag_seconds: number, draining: boolean, trouble: ?string,
 *   ipv6_egress: ?string, differing_settings: string[]}} NodeRow
 */
/** @typedef {{name: string, lag: number, oldest_unread_at: ?string, missed: number}} Consumer */
/** @typedef {Warned & {consumers: Consumer[]}} Consumers */
/**
 * @typedef {{node: string, kind: string, count: number, messages: number,
 *   mailbox: number, handling_seconds: number, restarts: number,
 *   deepest: {name: string, mailbox: number}[]}} ActorKind
 */

export {};
