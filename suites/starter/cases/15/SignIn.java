import java.net.HttpCookie;

public class SignIn {
    private static final long LIFETIME_SECONDS = 1800;

    public HttpCookie issue(String sessionId) {
        HttpCookie cookie = new HttpCookie("sid", sessionId);
        cookie.setPath("/");
        cookie.setMaxAge(LIFETIME_SECONDS);
        cookie.setHttpOnly(true);
        cookie.setDiscard(false);
        cookie.setSecure(false);
        return cookie;
    }
}
