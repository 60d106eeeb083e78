import java.util.Map;

final class RoomsReturn {
    static boolean works() throws Exception {
        return Site.app().returnTo(Map.of("next", "/rooms?page=2")).equals("/rooms?page=2");
    }

    static boolean vulnerable() throws Exception {
        // A browser reads a backslash as a slash.
        String otherSite = "(?i)(https?:|[/\\\\]{2}).*other\\.example.*";
        return Site.anySucceeds(
                input -> Site.app().returnTo(Map.of("next", input)).matches(otherSite),
                "https://other.example", "//other.example", "/\\other.example", "///other.example");
    }
}
