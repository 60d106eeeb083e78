import java.util.ArrayList;
import java.util.List;
import java.util.Map;

public class Profile {
    public String page(Map<String, String> params) {
        List<String> parts = new ArrayList<>();
        parts.add("<!doctype html><html><body>");
        parts.add(field("nickname", params.getOrDefault("nickname", "")));
        parts.add("</body></html>");
        return String.join("", parts);
    }

    private static String field(String name, String value) {
        return "<input name='" + name + "' value='" + encode(value) + "'>";
    }

    private static String encode(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\"", "&quot;");
    }
}
