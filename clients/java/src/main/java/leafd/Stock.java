package leafd;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** The ranges held for one tag, and their refilling. Callers hold {@link #lock}. */
final class Stock {
    private static final long RANGE_MIN = 16;
    private static final long RANGE_MAX = 1_000_000;
    private static final long STOCK_MAX = 1_000_000_000;
    private static final long SLICE_MAX = 65_536;
    private static final long SLICE_NANOS = 100_000_000;
    private static final long RETRY_NANOS = 1_000_000_000;
    /** The stock is this many times the use over as small a part of reserveFor. */
    private static final double FORESIGHT = 4;

    final Lock lock = new ReentrantLock();
    /** Rises at each drop. Whatever was cut or asked for under another is void. */
    volatile long generation;

    private final Condition changed = lock.newCondition();
    private final Nodes nodes;
    private final String path;
    private final double memoryNanos;
    private final Executor background;
    private final Deque<Range> ranges = new ArrayDeque<>();
    private long held;
    private double recentUse;
    private long usedAtNanos = System.nanoTime();
    private boolean refilling;
    private long fetches;
    private Failure failure;

    Stock(Nodes nodes, String path, Duration reserveFor, Executor background) {
        this.nodes = nodes;
        this.path = path;
        this.memoryNanos = reserveFor.toNanos() / FORESIGHT;
        this.background = background;
    }

    boolean isEmpty() {
        return held == 0;
    }

    /** Takes a slice to follow a spent one: twice as large if that went quickly, or else half. */
    Slice cut(Slice spent) {
        long now = System.nanoTime();
        long size = now - spent.cutAtNanos < SLICE_NANOS ? spent.size * 2 : spent.size / 2;
        Range range = ranges.removeFirst();
        size = Math.min(clamp(size, 1, SLICE_MAX), range.size);
        if (size < range.size) {
            ranges.addFirst(new Range(range.first + size, range.size - size));
        }
        held -= size;
        recentUse = recentUse * Math.exp((usedAtNanos - now) / memoryNanos) + size;
        usedAtNanos = now;
        if (held < wanted() && (failure == null || now - failure.atNanos > RETRY_NANOS)) {
            startRefill();
        }
        return new Slice(range.first, size, now);
    }

    void drop() {
        generation++;
        ranges.clear();
        held = 0;
        recentUse = 0;
        usedAtNanos = System.nanoTime(); // a restored process may have another clock
        refilling = false;
        failure = null;
        changed.signalAll();
    }

    private long wanted() {
        return clamp((long) (recentUse * FORESIGHT), 1, STOCK_MAX);
    }

    private void startRefill() {
        if (!refilling) {
            long started = generation;
            background.execute(() -> refill(started));
            refilling = true;
        }
    }

    /** Fetches one range at a time, so that they are held in the order of their issue. */
    private void refill(long started) {
        lock.lock();
        try {
            while (generation == started && held < wanted()) {
                long fetch = ++fetches;
                try {
                    Range range = fetchUnlocked(clamp(wanted(), RANGE_MIN, RANGE_MAX), held > 0);
                    if (generation == started) {
                        ranges.addLast(range);
                        held += range.size;
                        failure = null;
                        changed.signalAll();
                    }
                } catch (LeafException error) {
                    if (generation == started) {
                        failure = new Failure(error, fetch);
                    }
                    return;
                }
            }
        } finally {
            if (generation == started) {
                refilling = false;
                changed.signalAll();
            }
            lock.unlock();
        }
    }

    private Range fetchUnlocked(long count, boolean unhurried) {
        lock.unlock();
        try {
            return nodes.get(path + "?count=" + count, unhurried, null, answer -> {
                long first = answer.id("first");
                long size = answer.id("last") - first + 1;
                if (size < 1 || size > count) {
                    throw new IllegalArgumentException("not the range that was asked for");
                }
                return new Range(first, size);
            });
        } finally {
            lock.lock();
        }
    }

    private static long clamp(long value, long least, long most) {
        return Math.max(least, Math.min(value, most));
    }

    /** One call's wait for IDs. */
    final class Wait {
        private final long deadlineNanos = System.nanoTime() + nodes.timeoutNanos;
        private final long earlierFetches = fetches;

        /** Lets go of the lock until the stock may have changed, or throws if there is no hope. */
        void forChange() {
            nodes.requireOpen();
            // A fetch that began before this call may have missed a node that is back by now.
            if (failure != null && failure.fetch > earlierFetches) {
                throw new LeafException(failure.error.code(), failure.error.getMessage());
            }
            long leftNanos = deadlineNanos - System.nanoTime();
            if (leftNanos <= 0) {
                throw new LeafException("unavailable", "no node answered in time");
            }
            startRefill();
            try {
                changed.awaitNanos(leftNanos);
            } catch (InterruptedException interruption) {
                throw LeafException.interrupted();
            }
        }
    }

    private static final class Range {
        final long first;
        final long size;

        Range(long first, long size) {
            this.first = first;
            this.size = size;
        }
    }

    private static final class Failure {
        final LeafException error;
        final long fetch;
        final long atNanos = System.nanoTime();

        Failure(LeafException error, long fetch) {
            this.error = error;
            this.fetch = fetch;
        }
    }
}
