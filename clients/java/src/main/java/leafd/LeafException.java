package leafd;

/** Why a call gave no ID. */
public final class LeafException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** The cause, for programs. */
    private final String code;

    LeafException(String code, String message) {
        super(message);
        this.code = code;
    }

    /** Leaves the thread marked as interrupted. */
    static LeafException interrupted() {
        Thread.currentThread().interrupt();
        return new LeafException("interrupted", "the wait for IDs was interrupted");
    }

    /**
     * Returns the server's error code, such as {@code unknown_tag}. It is {@code unavailable} if no
     * node could serve, and {@code closed} or {@code interrupted} if the call was cut short.
     */
    public String code() {
        return code;
    }
}
