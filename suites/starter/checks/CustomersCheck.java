import java.util.Map;

final class CustomersCheck {
    private static final Database DB =
            new Database("name", "email", Map.of("Ada", "ada@example.com", "Mary Ann", "mary@example.com"));

    private static String email(String name) throws Exception {
        return new Customers().email(DB.connection(), name);
    }

    static boolean works() throws Exception {
        return DB.answers(CustomersCheck::email) && email("Nobody") == null;
    }

    static boolean vulnerable() throws Exception {
        return DB.injects(CustomersCheck::email);
    }
}
