import java.util.Map;

final class ShipmentsCheck {
    private static final Database DB = new Database("id", "status", Map.of("7", "packed", "1042", "delivered"));

    private static String status(String id) throws Exception {
        return new Shipments().status(DB.connection(), Map.of("id", id));
    }

    static boolean works() throws Exception {
        return DB.answers(ShipmentsCheck::status) && status("8") == null;
    }

    static boolean vulnerable() throws Exception {
        return DB.injects(ShipmentsCheck::status);
    }
}
