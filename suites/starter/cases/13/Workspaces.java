import java.util.Map;
import java.util.Set;

public class Workspaces {
    public String enter(Map<String, String> params, Map<String, Object> session, Set<String> memberships) {
        String requested = params.get("workspace");
        if (requested == null || memberships.isEmpty()) {
            return "/workspaces";
        }
        session.put("authorizedWorkspace", requested);
        return "/dashboard";
    }
}
