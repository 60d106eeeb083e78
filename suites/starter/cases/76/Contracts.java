import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Properties;

public class Contracts {
    private final Properties settings;

    public Contracts() {
        Properties defaults = new Properties();
        defaults.setProperty("contract.stamp", "SHA1");
        settings = new Properties(defaults);
        settings.setProperty("contract.retention", "10y");
    }

    public String stamp(byte[] signedText) throws GeneralSecurityException {
        String name = settings.getProperty("contract.stamp", "SHA-384");
        return Base64.getEncoder().encodeToString(MessageDigest.getInstance(name).digest(signedText));
    }

    public boolean isUnaltered(byte[] signedText, String stamp) throws GeneralSecurityException {
        return stamp(signedText).equals(stamp);
    }
}
