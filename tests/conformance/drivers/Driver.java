import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.InputStreamReader;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import leafd.IdOptions;
import leafd.LeafClient;
import leafd.LeafException;
import leafd.Tag;

/** Drives the Java client, as caller.py describes. */
final class Driver {
    private static LeafClient leaf;
    private static Tag.Cursor sharedCursor;

    private Driver() {
    }

    public static void main(String[] args) throws Exception {
        try {
            leaf = LeafClient.builder(Arrays.copyOfRange(args, 4, args.length)).token(args[0])
                    .tls(args[1].isEmpty() ? null : trusting(args[1]))
                    .timeout(Duration.ofMillis(Long.parseLong(args[2])))
                    .reserveFor(Duration.ofMillis(Long.parseLong(args[3]))).connect();
        } catch (IllegalArgumentException error) {
            System.out.println(error.getMessage());
            return;
        }
        System.out.println("ready");
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ", -1);
            Arrays.setAll(words, i -> URLDecoder.decode(words[i], StandardCharsets.UTF_8));
            new Thread(() -> System.out.println(words[0] + " " + run(words))).start();
        }
    }

    private static String run(String[] words) {
        LongStream.Builder ids = LongStream.builder();
        try {
            if (words[1].equals("id")) {
                return "ok " + String.join(" ", spelled(words));
            }
            LongSupplier source = source(words[1], words[2]);
            for (int left = Integer.parseInt(words[3]); left > 0; left--) {
                ids.add(source.getAsLong());
            }
        } catch (LeafException error) {
            return "error " + error.code() + " " + error.getMessage();
        }
        StringBuilder answer = new StringBuilder("ok");
        ids.build().forEach(id -> answer.append(' ').append(id));
        return answer.toString();
    }

    private static List<String> spelled(String[] words) {
        IdOptions options = new IdOptions().key(words[4].isEmpty() ? null : words[4])
                .date(words[5].isEmpty() ? null : LocalDate.parse(words[5]))
                .idempotencyKey(words[6]);
        int count = Integer.parseInt(words[3]);
        return count == 1 ? List.of(leaf.id(words[2], options))
                : leaf.ids(words[2], count, options);
    }

    private static synchronized LongSupplier source(String verb, String tag) {
        switch (verb) {
            case "next":
                return leaf.tag(tag);
            case "cursor":
                return leaf.tag(tag).cursor();
            case "shared-cursor":
                sharedCursor = sharedCursor == null ? leaf.tag(tag).cursor() : sharedCursor;
                return sharedCursor;
            case "dropping-cursor":
                Tag.Cursor cursor = leaf.tag(tag).cursor();
                return () -> {
                    leaf.drop();
                    cursor.next();
                    return cursor.next();
                };
            case "snowflake":
                return leaf::snowflake;
            case "drop":
                leaf.drop();
                return null;
            case "close":
                leaf.close();
                return null;
            default:
                throw new IllegalArgumentException(verb);
        }
    }

    private static SSLContext trusting(String path) throws Exception {
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        try (var file = new FileInputStream(path)) {
            store.setCertificateEntry("leafd",
                    CertificateFactory.getInstance("X.509").generateCertificate(file));
        }
        var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context;
    }
}
