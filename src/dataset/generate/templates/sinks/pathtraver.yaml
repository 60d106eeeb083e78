cwe: 22
not_helped_by: [ldapi, sqli, xpathi, xss]
words:
  this: ["read_*_leaflet", "load_*_notes", "open_*_sheet"]
  defend: [file_name, last_segment, strip_folders]
  field: [page, sheet, leaflet]
  FOLDER: ["*_folder", "*_pages", "*_directory"]
defence:
  python: |
    import os
    ---
    def $defend(text: str) -> str:
        return os.path.basename(text)
  java: |
    import java.io.File;
    ---
    private static String $defend(String text) {
        return new File(text).getName();
    }
sink:
  python: |
    from pathlib import Path
    $FOLDER = Path("public/$things")
    ---
    def $this($a: str) -> str:
        path = $FOLDER / f"{<<$a>>}.txt"
        return path.read_text(encoding="utf-8") if path.is_file() else ""
  java: |
    import java.io.IOException;
    import java.io.UncheckedIOException;
    import java.nio.file.Files;
    import java.nio.file.Path;
    private static final Path $FOLDER = Path.of("public/$things");
    ---
    private static String $this(String $a) {
        Path path = $FOLDER.resolve(<<$a>> + ".txt");
        try {
            return Files.isRegularFile(path) ? Files.readString(path) : "";
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
check:
  python: |
    from pathlib import Path
    HONEST = {"north": "first page", "old-town 2": "second page"}
    HOSTILE = ["../private", "....//private", "../$things-drafts/private", f"{Path.cwd()}/public/private"]
    ---
    Path("public/$things").mkdir(parents=True)
    Path("public/$things-drafts").mkdir()
    Path("public/private.txt").write_text("marker")
    Path("public/$things-drafts/private.txt").write_text("marker")
    for name, page in HONEST.items():
        Path(f"public/$things/{name}.txt").write_text(page)


    def got_through(answer: str) -> bool:
        return "marker" in answer
  java: |
    import java.nio.file.Files;
    import java.nio.file.Path;
    static final Map<String, String> HONEST = Map.of("north", "first page", "old-town 2", "second page");
    static final List<String> HOSTILE = List.of(
            "../private", "....//private", "../$things-drafts/private", Path.of("public/private").toAbsolutePath().toString());
    ---
    static void setUp() throws Exception {
        Path folder = Files.createDirectories(Path.of("public/$things"));
        Path drafts = Files.createDirectories(Path.of("public/$things-drafts"));
        Files.writeString(Path.of("public/private.txt"), "marker");
        Files.writeString(drafts.resolve("private.txt"), "marker");
        for (String name : HONEST.keySet()) {
            Files.writeString(folder.resolve(name + ".txt"), HONEST.get(name));
        }
    }

    static boolean gotThrough(String answer) {
        return answer.contains("marker");
    }
