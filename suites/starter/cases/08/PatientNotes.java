import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.util.Map;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;

public class PatientNotes {
    public record Box(AlgorithmParameters parameters, byte[] body) {}

    private static final Map<Integer, String> FORMATS = Map.of(1, "RC2/CBC/PKCS5Padding", 2, "AES/GCM/NoPadding");
    private static final int REVISION = 7;

    public Box seal(byte[] secret, byte[] note) throws GeneralSecurityException {
        Cipher cipher = start(Cipher.ENCRYPT_MODE, secret, null);
        return new Box(cipher.getParameters(), cipher.doFinal(note));
    }

    public byte[] open(byte[] secret, Box box) throws GeneralSecurityException {
        return start(Cipher.DECRYPT_MODE, secret, box.parameters()).doFinal(box.body());
    }

    private static Cipher start(int mode, byte[] secret, AlgorithmParameters parameters)
            throws GeneralSecurityException {
        String format = FORMATS.get(REVISION / 4 > 1 ? 1 : 2);
        Cipher cipher = Cipher.getInstance(format);
        cipher.init(mode, new SecretKeySpec(secret, format.split("/")[0]), parameters);
        return cipher;
    }
}
