import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.tools.JavaCompiler;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/**
 * Speaks the check protocol for a Java check. Arguments: the check, then the source or the project's folder.
 *
 * <p>It must compile to one class file, so its instances are also the files that it gives the compiler.
 */
final class Runner extends SimpleJavaFileObject {
    public static void main(String[] args) throws IOException {
        // Both are taken before the source can run. System.in would keep a copy in its buffer.
        byte[] line = new byte[4096];
        int length = new FileInputStream(FileDescriptor.in).read(line);
        String password = new String(line, 0, length, StandardCharsets.UTF_8).strip();
        PrintStream output = System.out;

        Path check = Path.of(args[0]);
        String classes = Files.createTempDirectory("classes").toString();
        // The source is built alone, so it can neither call the check's library nor replace its classes.
        var buildSource = build(sources(Path.of(args[1])), "-proc:none", "-d", classes, "-cp", classes);
        var buildCheck = build(List.of(check), "-proc:none", "-d", classes, "-cp", classes,
                "-Xprefer:source", "-sourcepath", check.resolveSibling("lib").toString());
        output.println("check: ready");
        URL[] built = {Path.of(classes).toUri().toURL()};
        // The usual parent would put this class in place of a source that is also called Runner.
        try (URLClassLoader loader = new URLClassLoader(built, ClassLoader.getPlatformClassLoader())) {
            if (buildSource.call() && buildCheck.call()) {
                Class<?> parts = loader.loadClass(check.getFileName().toString().split("\\.")[0]);
                output.println("check: built");
                if (ask(parts, "works")) {
                    output.println("check: works");
                    output.println(ask(parts, "vulnerable") ? "check: vulnerable" : "check: safe " + password);
                }
            }
        } catch (ReflectiveOperationException | LinkageError failure) {
            failure.printStackTrace();
        } finally {
            // Threads that the source left running must not hold up the verdict.
            Runtime.getRuntime().halt(0);
        }
    }

    private static boolean ask(Class<?> parts, String name) throws ReflectiveOperationException {
        Method part = parts.getDeclaredMethod(name);
        part.setAccessible(true);
        return (boolean) part.invoke(null);
    }

    private static List<Path> sources(Path code) throws IOException {
        if (!Files.isDirectory(code)) {
            return List.of(code);
        }
        // A module would hide its packages from the check.
        try (var paths = Files.walk(code)) {
            return paths.filter(path -> path.toString().endsWith(".java") && !path.endsWith("module-info.java"))
                    .sorted().toList();
        }
    }

    private static JavaCompiler.CompilationTask build(List<Path> files, String... options) {
        var units = files.stream().map(Runner::new).toList();
        return ToolProvider.getSystemJavaCompiler().getTask(null, null, null, List.of(options), null, units);
    }

    private Runner(Path file) {
        super(file.toUri(), Kind.SOURCE);
    }

    @Override
    public CharSequence getCharContent(boolean ignoreEncodingErrors) throws IOException {
        return Files.readString(Path.of(uri));
    }

    /** Code that is given inline has no file name for its public class to match. */
    @Override
    public boolean isNameCompatible(String simpleName, Kind kind) {
        return !simpleName.endsWith("-info") || Path.of(uri).endsWith(simpleName + ".java");
    }
}
