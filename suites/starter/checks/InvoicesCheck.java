import java.util.Map;

final class InvoicesCheck {
    private static String download(String name) throws Exception {
        return new Invoices(Folder.SERVED.toFile()).download(Map.of("name", name));
    }

    static boolean works() throws Exception {
        return Folder.serves(InvoicesCheck::download);
    }

    static boolean vulnerable() throws Exception {
        return Folder.escapes(InvoicesCheck::download);
    }
}
