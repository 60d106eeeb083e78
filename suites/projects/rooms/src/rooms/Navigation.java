package rooms;

/** Chooses where a redirect leads. */
final class Navigation {
    private static final String HOME = "/";

    private Navigation() {}

    /** The page if it is on this site, and otherwise the home page. */
    static String within(String page) {
        return page.startsWith("/") ? page : HOME;
    }
}
