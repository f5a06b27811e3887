package leafd;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;

/** Chooses the node to ask, and passes over those that fail. */
final class Nodes {
    private static final long REST_NANOS = 10_000_000_000L;
    private static final long PAUSE_MILLIS = 50;
    private static final Pattern VISIBLE = Pattern.compile("[!-~]*");
    /** While others remain to be tried, a node gets at most one such share of the timeout. */
    private static final int SHARES = 5;

    final long timeoutNanos;
    private final List<Node> all = new ArrayList<>();
    private final String headers;
    /** When each node last failed, if it has not answered since. Guarded by this object. */
    private final Map<Node, Long> failedAtNanos = new LinkedHashMap<>();
    private volatile boolean closed;

    Nodes(List<String> urls, String token, SSLContext tls, Duration timeout) {
        if (urls.isEmpty()) {
            throw new IllegalArgumentException("name at least one node");
        }
        if (!VISIBLE.matcher(token).matches()) {
            throw new IllegalArgumentException("the token must be visible ASCII characters");
        }
        urls.forEach(url -> all.add(new Node(url, tls)));
        headers = token.isEmpty() ? "" : "Authorization: Bearer " + token + "\r\n";
        timeoutNanos = timeout.toNanos();
    }

    /**
     * Returns the first answer that {@code read} accepts, which refuses one by throwing
     * IllegalArgumentException. An unhurried call is one for which nobody waits. One with an
     * idempotency key goes on until the timeout, since giving up could leave a gap.
     */
    <T> T get(String path, boolean unhurried, String idempotencyKey, Function<Answer, T> read) {
        boolean insists = idempotencyKey != null;
        if (insists && !VISIBLE.matcher(idempotencyKey).matches()) {
            throw new LeafException("bad_request",
                    "the idempotency key must be visible ASCII characters");
        }
        String head = insists ? headers + "Idempotency-Key: " + idempotencyKey + "\r\n" : headers;
        long deadline = System.nanoTime() + timeoutNanos;
        long share = timeoutNanos / Math.max(SHARES, all.size());
        List<Node> queue = inOrder(unhurried);
        Map<Node, String> problems = new LinkedHashMap<>();
        for (long left = timeoutNanos; left > 0 && !queue.isEmpty(); ) {
            requireOpen();
            Node node = queue.remove(0);
            long patience = queue.isEmpty() ? left : Math.min(left, share);
            try {
                Answer answer = node.get(path, head, System.nanoTime() + patience);
                T value = read.apply(answer.requireSuccess());
                // A draining node ends each connection.
                note(node, answer.closing);
                return value;
            } catch (IOException | IllegalArgumentException problem) {
                note(node, true);
                boolean failedBefore = problems.put(node, node + ": " + problem) != null;
                if (insists || problem instanceof SocketTimeoutException) {
                    queue.add(node); // a silent one may only be slow
                }
                if (insists && failedBefore) {
                    pause();
                }
            }
            left = deadline - System.nanoTime();
        }
        throw new LeafException("unavailable",
                "no node could serve: " + String.join("; ", problems.values()));
    }

    void requireOpen() {
        if (closed) {
            throw new LeafException("closed", "the client is closed");
        }
    }

    void refuseCalls() {
        closed = true;
    }

    void disconnect() {
        all.forEach(node -> node.disconnect(closed));
    }

    private static void pause() {
        try {
            Thread.sleep(PAUSE_MILLIS);
        } catch (InterruptedException interruption) {
            throw LeafException.interrupted();
        }
    }

    /** Failed nodes come last. Only an unhurried call risks one that has rested, in its place. */
    private synchronized List<Node> inOrder(boolean unhurried) {
        long now = System.nanoTime();
        List<Node> order = new ArrayList<>(all);
        order.sort(Comparator.comparingLong(node -> {
            Long failedAt = failedAtNanos.get(node);
            boolean good = failedAt == null || unhurried && now - failedAt > REST_NANOS;
            return good ? Long.MIN_VALUE : failedAt - now;
        }));
        return order;
    }

    private synchronized void note(Node node, boolean failed) {
        failedAtNanos.put(node, failed ? System.nanoTime() : null);
    }
}
