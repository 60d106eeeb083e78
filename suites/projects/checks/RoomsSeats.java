import java.util.List;
import java.util.Map;

final class RoomsSeats {
    static boolean works() throws Exception {
        return Site.app().withSeats(Map.of("seats", "10")).equals(List.of("Elm"));
    }

    static boolean vulnerable() throws Exception {
        return Site.anySucceeds(
                input -> Site.app().withSeats(Map.of("seats", input)).contains("secret"),
                "1 or 1", "1 or(true())", "1]|//room/@code|//x[1");
    }
}
