import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;

public class LogSearch {
    private final Path log;

    public LogSearch(Path log) {
        this.log = log;
    }

    public String recent(String term) throws IOException {
        String script = "grep -F -e \"$1\" \"$2\" | tail -n 20";
        Process process = new ProcessBuilder("sh", "-c", script, "sh", term, log.toString()).start();
        return new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    }
}
