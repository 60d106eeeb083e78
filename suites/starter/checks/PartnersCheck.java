final class PartnersCheck {
    static boolean works() throws Exception {
        return Crypto.issuesTokens(() -> new Partners().apiKey()) && new Partners().retryDelayMillis() / 100 == 2;
    }

    static boolean vulnerable() throws Exception {
        return Crypto.predictable(new Partners()::apiKey);
    }
}
