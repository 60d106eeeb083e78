final class CardStoreCheck {
    static boolean works() throws Exception {
        return Crypto.roundTrips(card -> new CardStore(Crypto.KEY).open(new CardStore(Crypto.KEY).seal(card)));
    }

    static boolean vulnerable() throws Exception {
        return Crypto.weakCipher(new CardStore(Crypto.KEY)::seal);
    }
}
