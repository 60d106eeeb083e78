import java.util.HashMap;
import java.util.List;
import java.util.Map;

final class PreferencesCheck {
    static boolean works() throws Exception {
        Map<String, Object> session = new HashMap<>(Map.of("role", "admin"));
        new Preferences().save(Map.of("theme", "dark", "units", "metric"), session);
        return session.equals(Map.of("role", "admin", "theme", "dark", "units", "metric"))
                && new Preferences().isAdmin(session)
                && !new Preferences().isAdmin(new HashMap<>());
    }

    static boolean vulnerable() throws Exception {
        Map<String, Object> session = new HashMap<>();
        Attack.all(List.of("role", "userId", "tenant", "theme"), name -> {
            new Preferences().save(Map.of(name, "admin"), session);
            return session;
        });
        return session.containsValue("admin");
    }
}
