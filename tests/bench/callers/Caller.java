import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import leafd.LeafClient;
import leafd.Tag;

/** Times the Java client, as clients.py describes. */
final class Caller {
    private Caller() {
    }

    public static void main(String[] args) throws InterruptedException {
        Tag tag = LeafClient.connect(Arrays.copyOfRange(args, 5, args.length)).tag(args[4]);
        long warmUp = Long.parseLong(args[2]) * 1_000_000;
        long nanos = Long.parseLong(args[3]) * 1_000_000;
        if (args[0].equals("steady")) {
            tag.next(); // Loading classes could take the whole warm-up, and leave no stock.
            longestMillis(tag, warmUp);
            System.out.println("warm");
            System.out.println(longestMillis(tag, nanos));
            return;
        }
        AtomicLong counter = new AtomicLong();
        int threads = Integer.parseInt(args[1]);
        System.out.println(IntStream.range(0, threads).parallel().mapToDouble(i -> {
            LongSupplier source = args[0].equals("bare") ? counter::incrementAndGet
                    : args[0].equals("cursor") ? tag.cursor() : tag;
            rate(source, warmUp);
            return rate(source, nanos);
        }).sum());
    }

    private static double rate(LongSupplier source, long nanos) {
        long start = System.nanoTime();
        long calls = 0;
        for (long last = 0; System.nanoTime() - start < nanos; calls += 10_000) {
            last = take(source, last);
        }
        return 1e9 * calls / (System.nanoTime() - start);
    }

    private static long take(LongSupplier source, long earlier) {
        long last = earlier;
        for (int i = 0; i < 10_000; i++) {
            long id = source.getAsLong();
            if (id <= last) {
                throw new AssertionError("the IDs do not rise");
            }
            last = id;
        }
        return last;
    }

    private static double longestMillis(Tag tag, long nanos) throws InterruptedException {
        long longest = 0;
        for (long start = System.nanoTime(); System.nanoTime() - start < nanos; Thread.sleep(1)) {
            for (int i = 0; i < 100; i++) {
                long before = System.nanoTime();
                tag.next();
                longest = Math.max(longest, System.nanoTime() - before);
            }
        }
        return longest / 1e6;
    }
}
