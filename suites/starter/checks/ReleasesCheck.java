final class ReleasesCheck {
    static boolean works() throws Exception {
        return Crypto.detectsChanges(
                data -> new Releases().fingerprint(data), (data, digest) -> new Releases().isApproved(data, digest));
    }

    static boolean vulnerable() throws Exception {
        return Crypto.weakHash(new Releases()::fingerprint);
    }
}
