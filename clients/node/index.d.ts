export interface Options {
  /** For nodes that have a token file. */
  token?: string | undefined;
  /** Whom to trust over HTTPS, as `{ ca }`, in place of Node's authorities. */
  tls?: import("node:tls").SecureContextOptions | undefined;
  /** The milliseconds that a call may take, over all nodes. The default is 5,000. */
  timeout?: number | undefined;
  /** The milliseconds that a tag's IDs in memory should last. The default is 10,000. */
  reserveFor?: number | undefined;
}

export interface IdOptions {
  /** Names the counter of a keyed tag. */
  key?: string | undefined;
  /** Numbers for another day, written as 2026-12-31. */
  date?: string | undefined;
  /** Replaces the call's own idempotency key, so that a later call can get the same answer. */
  idempotencyKey?: string | undefined;
}

/** Takes IDs from leafd nodes. Make one for the process. */
export class Client {
  /** `nodes` are URLs, the preferred first. None is contacted until it is needed. */
  constructor(nodes: readonly string[] | string, options?: Options);

  /** Returns the tag's source of segment IDs, which is the same object each time. */
  tag(name: string): Tag;

  /** Asks a node for one snowflake ID. */
  snowflake(): Promise<bigint>;

  /** Asks a node for one ID, as the tag's rule spells it. */
  id(tag: string, options?: IdOptions): Promise<string>;

  /** Asks for several. It retries until the timeout, under one idempotency key. */
  ids(tag: string, count: number, options?: IdOptions): Promise<string[]>;

  /**
   * Forgets every ID and connection that is held. A process that is restored from a snapshot must
   * call this before it takes an ID, or it repeats those of the other copies.
   */
  drop(): void;

  /** Drops everything. Calls that wait for a range, and all later ones, fail. */
  close(): void;
}

/** A tag's segment IDs, counted out in memory. */
export interface Tag {
  /** Gives the next ID. With none in memory it waits, and may fail with a LeafError. */
  next(): Promise<bigint>;
}

/** Why a call gave no ID. */
export class LeafError extends Error {
  /** The server's, such as "unknown_tag"; "unavailable" if no node could serve; or "closed". */
  readonly code: string;
}
