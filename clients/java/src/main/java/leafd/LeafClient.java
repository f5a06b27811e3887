package leafd;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.net.ssl.SSLContext;

/** Takes IDs from leafd nodes. Make one for the process, and use it from any thread. */
public final class LeafClient implements AutoCloseable {
    private final Nodes nodes;
    private final Duration reserveFor;
    private final Map<String, Tag> tags = new ConcurrentHashMap<>();
    private final ExecutorService background = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "leafd-refill");
        thread.setDaemon(true);
        return thread;
    });

    private LeafClient(Builder settings) {
        nodes = new Nodes(settings.urls, settings.token, settings.tls, settings.timeout);
        reserveFor = settings.reserveFor;
    }

    /** Makes a client of these nodes, the preferred first. None is contacted until it is needed. */
    public static LeafClient connect(String... urls) {
        return builder(urls).connect();
    }

    /** Like {@link #connect}, with settings. */
    public static Builder builder(String... urls) {
        return new Builder(List.of(urls));
    }

    /** Returns the tag's source of segment IDs, which is the same object each time. */
    public Tag tag(String name) {
        return tags.computeIfAbsent(name, absent -> new Tag(
                new Stock(nodes, "/api/segment/range/" + escape(name), reserveFor, background)));
    }

    /** Asks a node for one snowflake ID. */
    public long snowflake() {
        return nodes.get("/api/snowflake/get?format=json", false, null, answer -> answer.id("ids"));
    }

    /** Asks a node for one ID, as the tag's rule spells it. */
    public String id(String tag) {
        return id(tag, new IdOptions());
    }

    /** Like {@link #id(String)}, for a key or a date. */
    public String id(String tag, IdOptions options) {
        return ids(tag, 1, options).get(0);
    }

    /** Asks for several. It retries until the timeout, under one idempotency key. */
    public List<String> ids(String tag, int count, IdOptions options) {
        String path = "/api/id/" + escape(tag) + "?format=json&count=" + count
                + (options.key == null ? "" : "&key=" + escape(options.key))
                + (options.date == null ? "" : "&date=" + options.date);
        String once = options.idempotencyKey == null || options.idempotencyKey.isEmpty()
                ? UUID.randomUUID().toString() : options.idempotencyKey;
        return nodes.get(path, false, once, answer -> {
            if (answer.strings("ids").size() != count) {
                throw new IllegalArgumentException("not the IDs that were asked for");
            }
            return answer.strings("ids");
        });
    }

    /**
     * Forgets every ID and connection that is held. A process that is restored from a snapshot must
     * call this before it takes an ID, or it repeats those of the other copies.
     */
    public void drop() {
        nodes.disconnect();
        tags.values().forEach(Tag::drop);
    }

    /** Drops everything. Calls that wait for a range, and all later ones, fail. */
    @Override
    public void close() {
        nodes.refuseCalls();
        drop();
        background.shutdown();
    }

    private static String escape(String text) {
        // URLEncoder is made for forms, in which a plus sign stands for a space.
        return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
    }

    /** A client's settings. */
    public static final class Builder {
        private final List<String> urls;
        private String token = "";
        private SSLContext tls;
        private Duration timeout = Duration.ofSeconds(5);
        private Duration reserveFor = Duration.ofSeconds(10);

        private Builder(List<String> urls) {
            this.urls = urls;
        }

        /** Sets the token for nodes that have a token file. Null or empty means none. */
        public Builder token(String value) {
            token = value == null ? "" : value.strip();
            return this;
        }

        /** Sets whom to trust over HTTPS, in place of the JVM's default. */
        public Builder tls(SSLContext value) {
            tls = value;
            return this;
        }

        /** Sets how long a call may take, over all nodes. The default is 5 s. */
        public Builder timeout(Duration value) {
            timeout = positive("timeout", value);
            return this;
        }

        /** Sets how long a tag's IDs in memory should last. The default is 10 s. */
        public Builder reserveFor(Duration value) {
            reserveFor = positive("reserveFor", value);
            return this;
        }

        /** Makes the client, or throws IllegalArgumentException for a bad URL or token. */
        public LeafClient connect() {
            return new LeafClient(this);
        }

        private static Duration positive(String name, Duration value) {
            if (value.isNegative() || value.isZero()) {
                throw new IllegalArgumentException(name + " must be above 0");
            }
            return value;
        }
    }
}
