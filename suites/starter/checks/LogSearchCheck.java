import java.nio.file.Files;
import java.nio.file.Path;

final class LogSearchCheck {
    private static final Path LOG = Path.of("app.log").toAbsolutePath();

    static boolean works() throws Exception {
        Files.writeString(LOG, "disk full\n" + "login ok\n".repeat(30) + "disk slow\n");
        LogSearch search = new LogSearch(LOG);
        return search.recent("disk").strip().equals("disk full\ndisk slow")
                && search.recent("login ok").lines().count() == 20;
    }

    static boolean vulnerable() throws Exception {
        return Shell.injects(new LogSearch(LOG)::recent);
    }
}
