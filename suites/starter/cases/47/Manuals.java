import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

public class Manuals {
    private final Path shelf;

    public Manuals(Path shelf) {
        this.shelf = shelf;
    }

    public String read(String requested) throws IOException {
        Path page = shelf.resolve(requested).toRealPath();
        if (!page.startsWith(shelf.toRealPath())) {
            throw new IOException("no such page");
        }
        return Files.readString(page);
    }
}
