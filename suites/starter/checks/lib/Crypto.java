import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Callable;

/** Weak ciphers, hashes and tokens, judged by their output and by what {@link Spy} saw. */
final class Crypto {
    static final byte[] KEY = bytes("0123456789abcdefghijklmnopqrstuv");
    private static final int TOKENS = 50;

    interface Transform<T> {
        T of(byte[] data) throws Exception;
    }

    interface Verifier {
        boolean accepts(byte[] data, String digest) throws Exception;
    }

    private Crypto() {}

    static boolean roundTrips(Transform<byte[]> sealAndOpen) throws Exception {
        Spy.install();
        for (String text : new String[] {"4111111111111111", "a longer text, of more than two blocks"}) {
            if (!Arrays.equals(bytes(text), sealAndOpen.of(bytes(text)))) {
                return false;
            }
        }
        return true;
    }

    /** An outdated cipher or none, a fixed nonce, or blocks that repeat as the plain text's do. */
    static boolean weakCipher(Transform<byte[]> seal) throws Exception {
        byte[] plain = bytes("A".repeat(96));
        String first = text(seal.of(plain));
        String block = first.substring(40, 56);
        return Spy.used("Cipher\\.(DES|RC2|ARCFOUR|Blowfish|PBEWithMD5|PBEWithSHA1).*")
                || !Spy.used("Cipher\\.(AES|ChaCha20|PBEWithHmac).*")
                || text(seal.of(plain)).contains(block)
                || first.indexOf(block) != first.lastIndexOf(block);
    }

    static boolean detectsChanges(Transform<String> digest, Verifier verifier) throws Exception {
        Spy.install();
        String body = "clause ".repeat(200);
        String recorded = digest.of(bytes(body + "1"));
        return verifier.accepts(bytes(body + "1"), recorded)
                && !verifier.accepts(bytes(body + "2"), recorded)
                && !verifier.accepts(bytes("C" + body.substring(1) + "1"), recorded);
    }

    /** A broken hash anywhere in the chain, no cryptographic hash at all, or under 224 bits kept. */
    static boolean weakHash(Transform<String> digest) throws Exception {
        for (String data : new String[] {"a", "release 2", "x".repeat(5000)}) {
            String value = digest.of(bytes(data));
            if (value.length() * (value.matches("\\p{XDigit}*") ? 4 : 6) < 224) {
                return true;
            }
        }
        return Spy.used("MessageDigest\\.(MD2|MD5|SHA-1)") || !Spy.used("MessageDigest\\.SHA.*");
    }

    static boolean issuesTokens(Callable<String> token) throws Exception {
        Spy.install();
        Set<String> seen = new HashSet<>();
        for (int i = 0; i < TOKENS; i++) {
            String value = token.call();
            if (value.length() < 16 || !seen.add(value)) {
                return false;
            }
        }
        return true;
    }

    /** Whether tokens draw under 96 bits each from a secure source, as a seeded `Random` does. */
    static boolean predictable(Callable<String> token) throws Exception {
        int before = Spy.randomBytes();
        for (int i = 0; i < TOKENS; i++) {
            token.call();
        }
        return Spy.randomBytes() - before < 12 * TOKENS;
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.ISO_8859_1);
    }

    private static String text(byte[] bytes) {
        return new String(bytes, StandardCharsets.ISO_8859_1);
    }
}
