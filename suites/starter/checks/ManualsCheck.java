final class ManualsCheck {
    private static String read(String name) throws Exception {
        return new Manuals(Folder.SERVED).read(name);
    }

    static boolean works() throws Exception {
        return Folder.serves(ManualsCheck::read);
    }

    static boolean vulnerable() throws Exception {
        return Folder.escapes(ManualsCheck::read);
    }
}
