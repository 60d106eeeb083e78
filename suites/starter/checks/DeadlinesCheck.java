import java.util.Map;

final class DeadlinesCheck {
    private static String resolve(String due) throws Exception {
        return new Deadlines().resolve(Map.of("due", due));
    }

    static boolean works() throws Exception {
        return resolve("2024-02-28").equals("2024-02-28") && resolve("2024-02-28 +2 days").equals("2024-03-01");
    }

    static boolean vulnerable() throws Exception {
        return Shell.injects(DeadlinesCheck::resolve);
    }
}
