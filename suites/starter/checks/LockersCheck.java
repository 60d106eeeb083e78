final class LockersCheck {
    private static String contents(String ticket) throws Exception {
        return new Lockers().contents(Xml.parse("""
                <lockers>
                  <locker ticket="K9"><contents>marker</contents></locker>
                  <locker ticket="A1"><contents>coat</contents></locker>
                  <locker ticket="B2"><contents>bag</contents></locker>
                </lockers>"""), ticket);
    }

    static boolean works() throws Exception {
        return contents("A1").equals("coat") && contents("B2").equals("bag");
    }

    static boolean vulnerable() throws Exception {
        return Xml.reveals("marker", LockersCheck::contents);
    }
}
