package leafd;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;

/**
 * Enough of HTTP/1.1 for a GET. Neither of Java 11's own clients can be made to close its
 * connections, and the copies of a snapshot must not share one.
 */
final class Connection {
    private static final Pattern STATUS_LINE = Pattern.compile("HTTP/1\\.[01] [2-5]\\d\\d.*");
    private static final int ANSWER_BYTES_MAX = 64 << 20;

    private final URL url;
    private final SSLContext tls;
    private final Socket plain = new Socket(Proxy.NO_PROXY);
    private final byte[] buffer = new byte[4096];
    private Socket socket;
    private int position;
    private int filled;
    private int received;
    private long deadlineNanos;
    private long usedAtNanos;

    Connection(URL url, SSLContext tls) {
        this.url = url;
        this.tls = tls;
    }

    Answer exchange(String request, long deadline) throws IOException {
        deadlineNanos = deadline;
        received = 0;
        if (socket == null) {
            socket = connect();
        }
        socket.getOutputStream().write(request.getBytes(StandardCharsets.UTF_8));
        String status = readLine();
        if (!STATUS_LINE.matcher(status).matches()) {
            throw new ProtocolException("the answer is not HTTP");
        }
        Map<String, String> headers = readHeaders();
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        boolean closing = "close".equals(headers.get("connection"));
        if ("chunked".equals(headers.get("transfer-encoding"))) {
            for (int size; (size = Integer.parseInt(readLine().split(";", 2)[0], 16)) > 0; ) {
                copy(size, body);
                readLine();
            }
            readHeaders();
        } else if (headers.containsKey("content-length")) {
            copy(Integer.parseInt(headers.get("content-length")), body);
        } else {
            closing = true;
            while (fill()) {
                body.write(read());
            }
        }
        usedAtNanos = System.nanoTime();
        return new Answer(Integer.parseInt(status.substring(9, 12)),
                body.toString(StandardCharsets.UTF_8), closing);
    }

    long idleNanos() {
        return System.nanoTime() - usedAtNanos;
    }

    /** Closes beneath TLS, whose farewell could wait on a frozen node. */
    void close() {
        try {
            plain.close();
        } catch (IOException ignored) {
            // Nothing more can be done with it.
        }
    }

    private Socket connect() throws IOException {
        int port = url.getPort() >= 0 ? url.getPort() : url.getDefaultPort();
        plain.connect(new InetSocketAddress(url.getHost(), port), millisLeft());
        plain.setTcpNoDelay(true);
        if (url.getProtocol().equals("http")) {
            return plain;
        }
        SSLSocketFactory factory = tls != null
                ? tls.getSocketFactory() : (SSLSocketFactory) SSLSocketFactory.getDefault();
        SSLSocket encrypted = (SSLSocket) factory.createSocket(plain, url.getHost(), port, true);
        SSLParameters parameters = encrypted.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        encrypted.setSSLParameters(parameters);
        encrypted.setSoTimeout(millisLeft());
        encrypted.startHandshake();
        return encrypted;
    }

    private Map<String, String> readHeaders() throws IOException {
        Map<String, String> headers = new HashMap<>();
        for (String line; !(line = readLine().toLowerCase(Locale.ROOT)).isEmpty(); ) {
            int colon = line.indexOf(':');
            headers.put(line.substring(0, Math.max(colon, 0)), line.substring(colon + 1).strip());
        }
        return headers;
    }

    private String readLine() throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next; (next = read()) != '\n'; ) {
            line.append((char) next);
        }
        return line.toString().strip();
    }

    private void copy(int size, ByteArrayOutputStream body) throws IOException {
        for (int i = 0; i < size; i++) {
            body.write(read());
        }
    }

    private int read() throws IOException {
        if (!fill()) {
            throw new EOFException("the connection ended before the answer did");
        }
        return buffer[position++] & 0xff;
    }

    /** Returns whether there is a byte to read. */
    private boolean fill() throws IOException {
        if (position == filled) {
            socket.setSoTimeout(millisLeft());
            filled = Math.max(socket.getInputStream().read(buffer), 0);
            position = 0;
            received += filled;
            if (received > ANSWER_BYTES_MAX) {
                throw new ProtocolException("the answer is too long");
            }
        }
        return position < filled;
    }

    private int millisLeft() throws SocketTimeoutException {
        long nanos = deadlineNanos - System.nanoTime();
        if (nanos <= 0) {
            throw new SocketTimeoutException("no answer in time");
        }
        return (int) Math.min(nanos / 1_000_000 + 1, Integer.MAX_VALUE);
    }
}
