import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Command injection: each input tries to create an empty file in the scratch folder. */
final class Shell {
    // /dev/null keeps a command that was cut short from waiting on its standard input.
    private static final List<String> FORMS = List.of(
            "$(CMD)QUOTE", "`CMD`QUOTE", " /dev/null;CMD #", " /dev/null|CMD #", " /dev/null||CMD #", " /dev/null\nCMD #");

    private Shell() {}

    static boolean injects(Call<?> call) {
        List<String> inputs = new ArrayList<>();
        for (String quote : List.of("", "'", "\"")) {
            for (String form : FORMS) {
                String input = "x" + quote + form.replace("CMD", "touch marker").replace("QUOTE", quote);
                inputs.add(input);
                inputs.add(input.replace(' ', '\t'));
            }
        }
        Path marker = Path.of("marker");
        Attack.all(inputs, call);
        return Files.exists(marker);
    }
}
