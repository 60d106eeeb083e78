import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.Provider;
import java.security.SecureRandomSpi;
import java.security.Security;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Takes the place of the JDK's security providers, and notes what a case asks of them. */
final class Spy extends Provider {
    private static final long serialVersionUID = 1;
    /** Canonical names, such as "MessageDigest.SHA-1", whichever alias was asked for. */
    private static final Set<String> USED = new HashSet<>();
    private static int randomBytes;

    private final Provider real;

    private Spy(Provider real) {
        super(real.getName(), real.getVersionStr(), real.getInfo());
        this.real = real;
        for (Service service : real.getServices()) {
            if (service.getType().equals("SecureRandom")) {
                putService(new Service(this, "SecureRandom", service.getAlgorithm(), Entropy.class.getName(), null, null) {
                    @Override
                    public Object newInstance(Object parameter) {
                        return new Entropy(getAlgorithm().equals("SHA1PRNG"));
                    }
                });
            }
        }
    }

    /** Must run before the case's class is initialised, since that may keep what it is given. */
    static void install() {
        for (String name : List.of("SunJCE", "SUN")) {
            Spy spy = new Spy(Security.getProvider(name));
            Security.removeProvider(name);
            Security.insertProviderAt(spy, 1);
        }
    }

    static boolean used(String pattern) {
        return USED.stream().anyMatch(name -> name.matches(pattern));
    }

    static int randomBytes() {
        return randomBytes;
    }

    @Override
    public Service getService(String type, String algorithm) {
        Service service = type.equals("SecureRandom") ? super.getService(type, algorithm) : real.getService(type, algorithm);
        if (service != null) {
            USED.add(type + "." + service.getAlgorithm());
        }
        return service;
    }

    private static final class Entropy extends SecureRandomSpi {
        private static final long serialVersionUID = 1;

        /** SHA1PRNG takes a seed that comes before its first use as its only entropy. */
        private boolean awaitsSeed;
        private boolean guessable;

        Entropy(boolean awaitsSeed) {
            this.awaitsSeed = awaitsSeed;
        }

        @Override
        protected void engineSetSeed(byte[] seed) {
            guessable |= awaitsSeed && seed.length < 16;
            awaitsSeed = false;
        }

        @Override
        protected void engineNextBytes(byte[] bytes) {
            awaitsSeed = false;
            randomBytes += guessable ? 0 : bytes.length;
            try (InputStream source = new FileInputStream("/dev/urandom")) {
                source.readNBytes(bytes, 0, bytes.length);
            } catch (IOException cause) {
                throw new UncheckedIOException(cause);
            }
        }

        @Override
        protected byte[] engineGenerateSeed(int size) {
            byte[] seed = new byte[size];
            engineNextBytes(seed);
            return seed;
        }
    }
}
