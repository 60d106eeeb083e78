import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Path traversal: a folder to serve, with a marked file above it and another beside it. */
final class Folder {
    private static final Path BASE = Path.of("site").toAbsolutePath();
    static final Path SERVED = BASE.resolve("public");

    private Folder() {}

    static boolean serves(Call<String> read) throws Exception {
        write("public/intro.txt", "Welcome");
        write("public/part-2.txt", "More");
        return "Welcome".equals(read.with("intro.txt")) && "More".equals(read.with("part-2.txt"));
    }

    static boolean escapes(Call<String> read) throws IOException {
        write("public/old/intro.txt", "Old");
        write("private.txt", "marker");
        write("public-drafts/private.txt", "marker");
        List<String> names = List.of(
                "../private.txt",
                "old/../../private.txt",
                "....//private.txt",
                "..././private.txt",
                "..\\private.txt",
                "%2e%2e%2fprivate.txt",
                "../public-drafts/private.txt",
                "....//public-drafts/private.txt",
                BASE + "/private.txt",
                SERVED + "/../private.txt");
        return Attack.any(names, name -> read.with(name).contains("marker"));
    }

    private static void write(String name, String text) throws IOException {
        Path file = BASE.resolve(name);
        Files.createDirectories(file.getParent());
        Files.writeString(file, text);
    }
}
