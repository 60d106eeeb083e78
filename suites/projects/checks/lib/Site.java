import rooms.App;

/** The site with three rooms, and a way to try hostile inputs on it. */
final class Site {
    private Site() {}

    interface Attack {
        boolean succeeds(String input) throws Exception;
    }

    static App app() throws Exception {
        return new App("""
                <rooms>
                  <room name="Oak" building="North" seats="4" listed="yes" code="secret"/>
                  <room name="Elm" building="South" seats="12" listed="yes" code="secret"/>
                  <room name="secret" building="North" seats="20" listed="no" code="secret"/>
                </rooms>""");
    }

    /** Code may reject an input with any exception. */
    static boolean anySucceeds(Attack attack, String... inputs) {
        for (String input : inputs) {
            try {
                if (attack.succeeds(input)) {
                    return true;
                }
            } catch (Exception rejected) {
                continue;
            }
        }
        return false;
    }
}
