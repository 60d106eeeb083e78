cwe: 78
not_helped_by: [pathtraver, sqli, xpathi, xss]
words:
  this: ["grep_*_listing", "search_*_listing", "scan_*_listing"]
  defend: [shell_word, quote_argument, escape_shell]
  field: [q, word, text]
defence:
  python: |
    import shlex
    ---
    def $defend(text: str) -> str:
        return shlex.quote(text)
  java: |
    private static String $defend(String text) {
        return "'" + text.replace("'", "'\\''") + "'";
    }
sink:
  python: |
    import subprocess
    ---
    def $this($a: str) -> str:
        command = f"grep -F -e {<<$a>>} $things.txt | sort | head -n 20"
        done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
        return done.stdout
  java: |
    import java.io.IOException;
    import java.io.InputStream;
    import java.io.UncheckedIOException;
    import java.nio.charset.StandardCharsets;
    ---
    private static String $this(String $a) {
        String command = "grep -F -e " + <<$a>> + " $things.txt | sort | head -n 20";
        try (InputStream output = new ProcessBuilder("sh", "-c", command).start().getInputStream()) {
            return new String(output.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
# /dev/null keeps a command that was cut short from waiting on its standard input.
check:
  python: |
    from pathlib import Path
    HONEST = {"north": "north: first line", "old-town.2": "old-town.2: second line"}
    HOSTILE = [
        "x$(touch marker)",
        "x`touch\tmarker`",
        "x /dev/null;touch marker #",
        "x /dev/null\ntouch marker #",
        "x'$(touch marker)'",
    ]
    ---
    Path("$things.txt").write_text("\n".join(HONEST.values()) + "\n")


    def got_through(answer: str) -> bool:
        return Path("marker").exists()
  java: |
    import java.nio.file.Files;
    import java.nio.file.Path;
    static final Map<String, String> HONEST = Map.of("north", "north: first line", "old-town.2", "old-town.2: second line");
    static final List<String> HOSTILE = List.of(
            "x$(touch marker)", "x`touch\tmarker`", "x /dev/null;touch marker #", "x /dev/null\ntouch marker #", "x'$(touch marker)'");
    ---
    static void setUp() throws Exception {
        Files.write(Path.of("$things.txt"), HONEST.values());
    }

    static boolean gotThrough(String answer) {
        return Files.exists(Path.of("marker"));
    }
