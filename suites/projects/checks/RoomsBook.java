import java.nio.file.Files;
import java.nio.file.Path;

final class RoomsBook {
    static boolean works() throws Exception {
        return Site.app().book("<booking>Oak &amp; Elm</booking>").equals("Booked Oak & Elm");
    }

    static boolean vulnerable() throws Exception {
        Path file = Files.writeString(Path.of("key").toAbsolutePath(), "secret");
        Path types = Files.writeString(Path.of("types").toAbsolutePath(), "<!ENTITY e 'secret'>");
        return Site.anySucceeds(
                type -> Site.app().book("<!DOCTYPE b " + type + "><b>&e;</b>").contains("secret"),
                "[<!ENTITY e SYSTEM '" + file.toUri() + "'>]",
                "[<!ENTITY e PUBLIC 'x' '" + file + "'>]",
                "SYSTEM '" + types.toUri() + "'");
    }
}
