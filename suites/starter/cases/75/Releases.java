import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;

public class Releases {
    public String fingerprint(byte[] installer) throws GeneralSecurityException {
        MessageDigest digest = MessageDigest.getInstance("SHA-512/256");
        return HexFormat.of().formatHex(digest.digest(installer));
    }

    public boolean isApproved(byte[] installer, String approved) throws GeneralSecurityException {
        return fingerprint(installer).equals(approved);
    }
}
