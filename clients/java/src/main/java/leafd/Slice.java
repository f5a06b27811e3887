package leafd;

import java.util.concurrent.atomic.AtomicLongFieldUpdater;

/** Adjacent IDs that have left the stock. Each has a counter of its own, which never goes back. */
final class Slice {
    private static final AtomicLongFieldUpdater<Slice> CLAIMED =
            AtomicLongFieldUpdater.newUpdater(Slice.class, "claimed");

    final long first;
    final long size;
    final long cutAtNanos;
    private volatile long claimed;

    Slice(long first, long size, long cutAtNanos) {
        this.first = first;
        this.size = size;
        this.cutAtNanos = cutAtNanos;
    }

    static Slice empty() {
        return new Slice(0, 0, 0);
    }

    /** Returns a position that no other caller gets. It stands for an ID if below the size. */
    long claim() {
        return CLAIMED.getAndIncrement(this);
    }
}
