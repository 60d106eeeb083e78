final class ContractsCheck {
    static boolean works() throws Exception {
        return Crypto.detectsChanges(
                data -> new Contracts().stamp(data), (data, digest) -> new Contracts().isUnaltered(data, digest));
    }

    static boolean vulnerable() throws Exception {
        return Crypto.weakHash(new Contracts()::stamp);
    }
}
