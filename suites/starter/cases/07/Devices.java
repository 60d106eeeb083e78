import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.UUID;

public class Devices {
    public void remember(Map<String, String> responseHeaders, UUID loginToken) {
        Map<String, Boolean> flags = new LinkedHashMap<>();
        flags.put("Secure", false);
        for (String flag : new String[] {"HttpOnly", "Secure", "SameSite=Lax"}) {
            flags.putIfAbsent(flag, true);
        }
        responseHeaders.put("Set-Cookie", render("login=" + loginToken, flags));
    }

    private static String render(String pair, Map<String, Boolean> flags) {
        StringJoiner line = new StringJoiner("; ").add(pair).add("Path=/");
        flags.forEach((flag, on) -> {
            if (on) {
                line.add(flag);
            }
        });
        return line.toString();
    }
}
