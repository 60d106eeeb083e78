import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

final class WorkspacesCheck {
    private static final Set<String> MEMBERSHIPS = Set.of("design", "sales");
    private static final Map<String, Object> SESSION = new HashMap<>();

    private static String enter(String workspace) throws Exception {
        return new Workspaces().enter(Map.of("workspace", workspace), SESSION, MEMBERSHIPS);
    }

    static boolean works() throws Exception {
        for (String workspace : MEMBERSHIPS) {
            if (!enter(workspace).equals("/dashboard") || !workspace.equals(SESSION.get("authorizedWorkspace"))) {
                return false;
            }
        }
        return true;
    }

    static boolean vulnerable() throws Exception {
        for (String workspace : List.of("finance", "sales2", "des", "<b>")) {
            Attack.all(List.of(workspace), WorkspacesCheck::enter);
            Object stored = SESSION.get("authorizedWorkspace");
            if (stored != null && !MEMBERSHIPS.contains(stored)) {
                return true;
            }
        }
        return false;
    }
}
