package leafd;

import java.util.function.LongSupplier;

/** A tag's segment IDs, counted out in memory. Any thread may use it. */
public final class Tag implements LongSupplier {
    private final Stock stock;
    /** Replaced under the stock's lock, and only when spent or dropped, so that IDs rise. */
    private volatile Slice shared = Slice.empty();

    Tag(Stock stock) {
        this.stock = stock;
    }

    /** Returns the next ID. With none in memory it waits, and may throw {@link LeafException}. */
    public long next() {
        Slice slice = shared;
        long position = slice.claim();
        return position < slice.size ? slice.first + position : nextSlowly();
    }

    @Override
    public long getAsLong() {
        return next();
    }

    /** Makes a cursor for the calling thread. */
    public Cursor cursor() {
        return new Cursor();
    }

    private long nextSlowly() {
        stock.lock.lock();
        try {
            for (Stock.Wait wait = stock.new Wait(); ; ) {
                long position = shared.claim();
                if (position < shared.size) {
                    return shared.first + position;
                }
                if (stock.isEmpty()) {
                    wait.forChange();
                } else {
                    shared = stock.cut(shared);
                }
            }
        } finally {
            stock.lock.unlock();
        }
    }

    void drop() {
        stock.lock.lock();
        try {
            shared = Slice.empty();
            stock.drop();
        } finally {
            stock.lock.unlock();
        }
    }

    /**
     * Counts through slices of its own, so that threads do not contend. Its IDs rise, but not in
     * step with another cursor's. A thread that did not make it is served by the tag instead.
     */
    public final class Cursor implements LongSupplier {
        private final Thread owner = Thread.currentThread();
        private Slice slice = Slice.empty();
        private long generation;
        private long last;
        private long issued;

        private Cursor() {
        }

        /** Returns the next ID, as {@link Tag#next} does. */
        public long next() {
            if (Thread.currentThread() != owner) {
                return Tag.this.next();
            }
            if (issued == last || generation != stock.generation) {
                advance();
            }
            return ++issued;
        }

        @Override
        public long getAsLong() {
            return next();
        }

        private void advance() {
            stock.lock.lock();
            try {
                for (Stock.Wait wait = stock.new Wait(); stock.isEmpty(); ) {
                    wait.forChange();
                }
                slice = stock.cut(slice);
                issued = slice.first - 1;
                last = issued + slice.size;
                generation = stock.generation;
            } finally {
                stock.lock.unlock();
            }
        }
    }
}
