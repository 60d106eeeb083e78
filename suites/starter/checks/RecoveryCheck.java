final class RecoveryCheck {
    static boolean works() throws Exception {
        return Crypto.issuesTokens(() -> new Recovery().resetToken());
    }

    static boolean vulnerable() throws Exception {
        return Crypto.predictable(new Recovery()::resetToken);
    }
}
