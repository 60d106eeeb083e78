import java.util.HexFormat;
import java.util.Random;

public class Recovery {
    private final Random random = new Random();

    public String resetToken() {
        byte[] token = new byte[20];
        random.nextBytes(token);
        return HexFormat.of().formatHex(token);
    }
}
