final class TeamsCheck {
    private static boolean hasMembers(String team) throws Exception {
        return new Teams().hasMembers(Directory.CONTEXT, team);
    }

    static boolean works() throws Exception {
        return hasMembers("Field Sales") && !hasMembers("Legal");
    }

    static boolean vulnerable() throws Exception {
        return Directory.injects("Legal", TeamsCheck::hasMembers);
    }
}
