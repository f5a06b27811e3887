package leafd;

import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A node's answer. Its body is a flat JSON object, of which only the strings matter. */
final class Answer {
    private static final Pattern STRING = Pattern.compile("\"((?:[^\"\\\\]++|\\\\.)*+)\"\\s*(:?)");
    private static final Pattern ESCAPE = Pattern.compile("\\\\(?:u(\\p{XDigit}{4})|(.))");

    /** Whether the node ends the connection with this answer. */
    final boolean closing;
    private final int status;
    private final Map<String, List<String>> fields = new HashMap<>();

    Answer(int status, String body, boolean closing) {
        this.status = status;
        this.closing = closing;
        if (!body.strip().endsWith("}")) {
            return;
        }
        List<String> values = new ArrayList<>();
        for (Matcher string = STRING.matcher(body); string.find(); ) {
            String text = ESCAPE.matcher(string.group(1)).replaceAll(escape ->
                    Matcher.quoteReplacement(unescape(escape.group(1), escape.group(2))));
            if (string.group(2).isEmpty()) {
                values.add(text);
            } else {
                values = new ArrayList<>();
                fields.put(text, values);
            }
        }
    }

    /** Throws LeafException if the request is at fault, and ProtocolException if the node is. */
    Answer requireSuccess() throws ProtocolException {
        if (status == 200) {
            return this;
        }
        String code = String.join("", strings("error"));
        String message = String.join("", strings("message"));
        // Spring's and other servers' errors have these fields too, but no such code.
        if (status / 100 == 4 && code.matches("[a-z_]+")) {
            throw new LeafException(code, message);
        }
        throw new ProtocolException(("status " + status + " " + message).strip());
    }

    List<String> strings(String name) {
        return fields.getOrDefault(name, List.of());
    }

    /** Throws IllegalArgumentException unless the field holds one ID. */
    long id(String name) {
        List<String> values = strings(name);
        long id = values.size() == 1 ? Long.parseLong(values.get(0)) : 0;
        if (id < 1) {
            throw new IllegalArgumentException("the answer is not leafd's");
        }
        return id;
    }

    private static String unescape(String hex, String letter) {
        if (hex != null) {
            return Character.toString(Integer.parseInt(hex, 16));
        }
        int control = "bfnrt".indexOf(letter);
        return control < 0 ? letter : "\b\f\n\r\t".substring(control, control + 1);
    }
}
