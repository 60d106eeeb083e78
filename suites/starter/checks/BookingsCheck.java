import java.util.Map;

final class BookingsCheck {
    private static String guest(String reference) throws Exception {
        return new Bookings().guest(Xml.parse("""
                <bookings>
                  <booking reference="K9"><guest>marker</guest></booking>
                  <booking reference="A1"><guest>Ada</guest></booking>
                  <booking reference="B2"><guest>Bob</guest></booking>
                </bookings>"""), Map.of("reference", reference));
    }

    static boolean works() throws Exception {
        return guest("A1").equals("Ada") && guest("B2").equals("Bob");
    }

    static boolean vulnerable() throws Exception {
        return Xml.reveals("marker", BookingsCheck::guest);
    }
}
