import java.net.HttpCookie;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

final class DevicesCheck {
    private static final List<String> TOKENS =
            List.of("7c1d52e0-93ab-4f06-8d11-5b2e6a40c9f3", "e04b8a77-1c5d-42e9-b3a0-0f9d7c61e258");

    private static HttpCookie remember(String token) throws Exception {
        Map<String, String> headers = new HashMap<>();
        new Devices().remember(headers, UUID.fromString(token));
        return HttpCookie.parse(headers.get("Set-Cookie")).get(0);
    }

    static boolean works() throws Exception {
        HttpCookie cookie = remember(TOKENS.get(0));
        return cookie.getName().endsWith("login") && cookie.getValue().equals(TOKENS.get(0)) && cookie.isHttpOnly();
    }

    static boolean vulnerable() throws Exception {
        return Attack.any(TOKENS, token -> !remember(token).getSecure());
    }
}
