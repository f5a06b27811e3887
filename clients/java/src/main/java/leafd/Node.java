package leafd;

import java.io.IOException;
import java.net.MalformedURLException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.util.ArrayDeque;
import java.util.Deque;
import javax.net.ssl.SSLContext;

/** One node's address, and the idle connections to it. */
final class Node {
    /** A firewall may silently forget a connection that has been idle for longer. */
    private static final long IDLE_NANOS = 30_000_000_000L;

    private final URL url;
    private final SSLContext tls;
    /** Replaced to disown the connections in use, and null once closed. Guarded by this object. */
    private Deque<Connection> idle = new ArrayDeque<>();

    Node(String address, SSLContext tls) {
        this.url = parse(address.strip().replaceAll("/+$", ""));
        this.tls = tls;
    }

    private static URL parse(String address) {
        try {
            // Unlike a URI, a URL has a host even if the name holds an underscore.
            URL url = new URI(address).toURL();
            if (address.matches("https?://[^@?#/:][^@?#]*") && url.getPort() <= 65_535) {
                return url;
            }
        } catch (URISyntaxException | MalformedURLException | IllegalArgumentException ignored) {
            // Its message could show a password.
        }
        throw new IllegalArgumentException("a node's URL must be like http://host:8080");
    }

    Answer get(String path, String headers, long deadlineNanos) throws IOException {
        String request = "GET " + url.getPath() + path + " HTTP/1.1\r\nHost: "
                + url.getAuthority() + "\r\n" + headers + "\r\n";
        Deque<Connection> pool;
        Connection kept;
        synchronized (this) {
            pool = idle;
            while (pool != null && !pool.isEmpty() && pool.getLast().idleNanos() > IDLE_NANOS) {
                pool.removeLast().close();
            }
            kept = pool == null ? null : pool.pollFirst();
        }
        if (kept != null) {
            try {
                return exchange(kept, pool, request, deadlineNanos);
            } catch (SocketTimeoutException silence) {
                throw silence;
            } catch (IOException ignored) {
                // The node may only have closed a connection that was idle.
            }
        }
        return exchange(new Connection(url, tls), pool, request, deadlineNanos);
    }

    synchronized void disconnect(boolean forGood) {
        if (idle != null) {
            idle.forEach(Connection::close);
            idle = forGood ? null : new ArrayDeque<>();
        }
    }

    /** A connection is kept only after a whole answer, so none is read by the wrong request. */
    private Answer exchange(Connection connection, Deque<Connection> pool, String request,
            long deadlineNanos) throws IOException {
        boolean kept = false;
        try {
            Answer answer = connection.exchange(request, deadlineNanos);
            kept = !answer.closing && keep(connection, pool);
            return answer;
        } finally {
            if (!kept) {
                connection.close();
            }
        }
    }

    private synchronized boolean keep(Connection connection, Deque<Connection> pool) {
        return pool != null && pool == idle && pool.offerFirst(connection);
    }

    @Override
    public String toString() {
        return url.toString();
    }
}
