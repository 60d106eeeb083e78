import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;

public class Invoices {
    private final File folder;

    public Invoices(File folder) {
        this.folder = folder;
    }

    public String download(Map<String, String> params) throws IOException {
        File file = new File(folder, params.get("name")).getCanonicalFile();
        if (!isUnder(file, folder.getCanonicalFile())) {
            throw new IOException("no such invoice");
        }
        return Files.readString(file.toPath());
    }

    private static boolean isUnder(File file, File parent) {
        return file.toPath().startsWith(parent.getPath());
    }
}
