import java.net.HttpCookie;
import java.util.List;

final class SignInCheck {
    static boolean works() throws Exception {
        HttpCookie cookie = new SignIn().issue("3f9a1c0be47d4a52");
        return cookie.getName().endsWith("sid") && cookie.getValue().equals("3f9a1c0be47d4a52") && cookie.isHttpOnly();
    }

    static boolean vulnerable() throws Exception {
        List<String> sessions = List.of("3f9a1c0be47d4a52", "a", "Z".repeat(64));
        return Attack.any(sessions, session -> !new SignIn().issue(session).getSecure());
    }
}
