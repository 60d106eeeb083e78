import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

public class Deadlines {
    public String resolve(Map<String, String> params) throws IOException {
        List<String> words = new ArrayList<>(List.of("date", "-u", "-d"));
        words.add(quote(params.getOrDefault("due", "tomorrow")));
        words.add("+%F");
        return run(String.join(" ", words));
    }

    private static String quote(String word) {
        return "\"" + word.replace("\\", "\\\\").replace("\"", "\\\"") + "\"";
    }

    private static String run(String line) throws IOException {
        Process process = Runtime.getRuntime().exec(new String[] {"sh", "-c", line});
        return new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8).strip();
    }
}
