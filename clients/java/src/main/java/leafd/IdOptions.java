package leafd;

import java.time.LocalDate;

/** What {@link LeafClient#id} may be told besides the tag. Each method returns a changed copy. */
public final class IdOptions {
    final String key;
    final LocalDate date;
    final String idempotencyKey;

    /** Makes options with nothing set. */
    public IdOptions() {
        this(null, null, null);
    }

    private IdOptions(String key, LocalDate date, String idempotencyKey) {
        this.key = key;
        this.date = date;
        this.idempotencyKey = idempotencyKey;
    }

    /** Names the counter of a keyed tag. */
    public IdOptions key(String value) {
        return new IdOptions(value, date, idempotencyKey);
    }

    /** Numbers for another day than today. */
    public IdOptions date(LocalDate value) {
        return new IdOptions(key, value, idempotencyKey);
    }

    /** Replaces the call's own idempotency key, so that a later call can get the same answer. */
    public IdOptions idempotencyKey(String value) {
        return new IdOptions(key, date, value);
    }
}
