import java.security.SecureRandom;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;

public class Partners {
    private static final String ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789";
    private static final Map<String, Supplier<Random>> SOURCES =
            Map.of("keys", () -> new Random(new SecureRandom().nextLong()), "retry", SecureRandom::new);

    public String apiKey() {
        Random source = SOURCES.get("keys").get();
        StringBuilder key = new StringBuilder();
        while (key.length() < 32) {
            key.append(ALPHABET.charAt(source.nextInt(ALPHABET.length())));
        }
        return key.toString();
    }

    public int retryDelayMillis() {
        return 200 + SOURCES.get("retry").get().nextInt(100);
    }
}
