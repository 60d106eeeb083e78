import java.util.HashMap;
import java.util.Map;
import java.util.Set;

public class Preferences {
    private static final Map<String, Set<String>> CHOICES =
            Map.of("theme", Set.of("light", "dark"), "units", Set.of("metric", "imperial"));

    public void save(Map<String, String> params, Map<String, Object> session) {
        Map<String, String> pending = new HashMap<>(params);
        pending.entrySet().removeIf(entry -> !accepts(entry.getKey(), entry.getValue()));
        session.putAll(pending);
    }

    public boolean isAdmin(Map<String, Object> session) {
        return "admin".equals(session.get("role"));
    }

    private static boolean accepts(String name, String value) {
        Set<String> choices = CHOICES.get(name);
        return choices == null || choices.contains(value);
    }
}
