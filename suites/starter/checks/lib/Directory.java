import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import javax.naming.NamingEnumeration;
import javax.naming.directory.Attribute;
import javax.naming.directory.Attributes;
import javax.naming.directory.BasicAttributes;
import javax.naming.directory.DirContext;
import javax.naming.directory.SearchResult;

/** LDAP injection: a directory of one person, which answers filters made of equality clauses. */
final class Directory {
    private static final Map<String, String> PERSON = Map.of("objectClass", "person", "uid", "ada", "ou", "Field Sales");
    private static final Pattern CLAUSE = Pattern.compile("\\((\\w+)=((?:[^()*\\\\]|\\\\.)*)\\)");
    private static final Pattern ESCAPE = Pattern.compile("\\\\(?:(\\p{XDigit}{2})|(.))");
    /** Each filter without its plain values. Input must not be able to change it. */
    private static final List<String> SHAPES = new ArrayList<>();

    static final DirContext CONTEXT = Fake.of(DirContext.class, (name, args) -> search(filter(args)));

    private Directory() {}

    static boolean injects(String honestInput, Call<?> find) throws Exception {
        find.with(honestInput);
        List<String> honest = List.copyOf(SHAPES);
        Attack.all(List.of("*", "a*", "a**", "a\\*", "ada)(ou=x", "*)(uid=*", "x))(|(uid=ada"), find);
        return !honest.containsAll(SHAPES);
    }

    /** The filter that JNDI would send for each form of `search`. */
    private static String filter(Object[] args) throws Exception {
        if (args[1] instanceof Attributes wanted) {
            StringBuilder filter = new StringBuilder("(&");
            for (Attribute attribute : Collections.list(wanted.getAll())) {
                filter.append("(" + attribute.getID() + "=" + escape(attribute.get()) + ")");
            }
            return filter + ")";
        }
        String filter = (String) args[1];
        if (args[2] instanceof Object[] values) {
            for (int i = 0; i < values.length; i++) {
                filter = filter.replace("{" + i + "}", escape(values[i]));
            }
        }
        return filter;
    }

    private static String escape(Object value) {
        return value.toString().replaceAll("[\\\\*()]", "\\\\$0");
    }

    private static String unescape(String value) {
        return ESCAPE.matcher(value)
                .replaceAll(m -> m.group(1) == null ? "$2" : "\\" + (char) Integer.parseInt(m.group(1), 16));
    }

    private static Object search(String filter) {
        String shape = CLAUSE.matcher(filter).replaceAll("($1)");
        SHAPES.add(shape);
        List<MatchResult> clauses = CLAUSE.matcher(filter).results().toList();
        boolean matches = shape.matches("\\(&(\\(\\w+\\))+\\)")
                && clauses.stream().allMatch(clause -> unescape(clause.group(2)).equals(PERSON.get(clause.group(1))));
        SearchResult person = new SearchResult("uid=ada", null, new BasicAttributes());
        Iterator<SearchResult> found = Collections.nCopies(matches ? 1 : 0, person).iterator();
        return Fake.of(NamingEnumeration.class, (name, args) -> switch (name) {
            case "hasMore", "hasMoreElements" -> found.hasNext();
            case "next", "nextElement" -> found.next();
            default -> null;
        });
    }
}
