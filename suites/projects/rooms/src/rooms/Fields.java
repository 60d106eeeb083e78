package rooms;

import java.util.Map;

/** Reads a request's fields. */
final class Fields {
    private Fields() {}

    static String text(Map<String, String> fields, String name) {
        return fields.getOrDefault(name, "").replaceAll("\\p{Cntrl}", "").strip();
    }

    static String digits(Map<String, String> fields, String name) {
        return "0" + text(fields, name).replaceAll("[^0-9]", "");
    }
}
