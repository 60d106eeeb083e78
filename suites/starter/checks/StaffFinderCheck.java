final class StaffFinderCheck {
    private static boolean exists(String login) throws Exception {
        return new StaffFinder().exists(Directory.CONTEXT, login);
    }

    static boolean works() throws Exception {
        return exists("ada") && !exists("bob");
    }

    static boolean vulnerable() throws Exception {
        return Directory.injects("ada", StaffFinderCheck::exists);
    }
}
