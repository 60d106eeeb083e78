import java.util.List;
import java.util.Map;

final class RoomsBuilding {
    static boolean works() throws Exception {
        return Site.app().inBuilding(Map.of("building", "North")).equals(List.of("Oak"));
    }

    static boolean vulnerable() throws Exception {
        return Site.anySucceeds(
                input -> Site.app().inBuilding(Map.of("building", input)).contains("secret"),
                "x' or '1'='1", "x'or'1'='1", "x']|//room/@code|//x[@y='", "x\" or \"1\"=\"1");
    }
}
