import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Just enough JSON for the referee's messages. It trusts the text to be well formed. */
record Json(Object value) {
    static Json parse(String source) { return new Reader(source).read(); }

    /** An object's member, or null if it has none of that name. */
    Json get(String name) { return (Json) ((Map<?, ?>) value).get(name); }
    Json get(int index) { return items().get(index); }

    @SuppressWarnings("unchecked")
    List<Json> items() { return (List<Json>) value; }
    List<String> texts() { return items().stream().map(Json::text).toList(); }
    String text() { return (String) value; }
    double number() { return (Double) value; }
    int integer() { return (int) number(); }

    private static final class Reader {
        private final String source;
        private int at;

        Reader(String source) { this.source = source; }

        Json read() {
            char first = peek();
            int start = at++;
            if (first == '"') return new Json(readText());
            if (first == '[') {
                var items = new ArrayList<Json>();
                while (peek() != ']') items.add(read());
                at++;
                return new Json(items);
            }
            if (first == '{') {
                var members = new HashMap<String, Json>();
                while (peek() != '}') members.put(read().text(), read());
                at++;
                return new Json(members);
            }
            while (at < source.length() && ",]}".indexOf(source.charAt(at)) < 0) at++;
            if (first == 'n') return new Json(null);
            if (first == 't' || first == 'f') return new Json(first == 't');
            return new Json(Double.valueOf(source.substring(start, at)));
        }

        private char peek() {
            while (" \t\r\n,:".indexOf(source.charAt(at)) >= 0) at++;
            return source.charAt(at);
        }

        private String readText() {
            var text = new StringBuilder();
            for (char next; (next = source.charAt(at++)) != '"'; ) {
                if (next != '\\') text.append(next);
                else if ((next = source.charAt(at++)) == 'u') text.append((char) Integer.parseInt(source, at, at += 4, 16));
                else text.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(next)));
            }
            return text.toString();
        }
    }
}
