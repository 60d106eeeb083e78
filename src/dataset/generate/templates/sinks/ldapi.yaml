cwe: 90
not_helped_by: [pathtraver, sqli, xpathi, xss]
words:
  this: ["find_*_contact", "search_*_contacts", "look_up_*_desk"]
  defend: [escape_filter, ldap_value, filter_literal]
  field: [desk, role, contact]
  BASE: ["*_base", "*_search_base", "*_tree"]
defence:
  python: |
    def $defend(text: str) -> str:
        return "".join(f"\\{ord(char):02x}" if char in "\\*()\0" else char for char in text)
  java: |
    private static String $defend(String text) {
        return text.replace("\\", "\\5c").replace("*", "\\2a").replace("(", "\\28")
                .replace(")", "\\29").replace("\0", "\\00");
    }
sink:
  python: |
    import subprocess
    $BASE = "ou=$things,dc=example,dc=com"
    ---
    def $this($a: str) -> str:
        search = f"(&(objectClass=organizationalRole)(cn={<<$a>>}))"
        command = ["/usr/bin/ldapsearch", "-x", "-LLL", "-b", $BASE, search, "description"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout
  java: |
    import javax.naming.NamingEnumeration;
    import javax.naming.NamingException;
    import javax.naming.directory.DirContext;
    import javax.naming.directory.InitialDirContext;
    import javax.naming.directory.SearchControls;
    import javax.naming.directory.SearchResult;
    private static final String $BASE = "ou=$things,dc=example,dc=com";
    ---
    private static String $this(String $a) {
        String filter = "(&(objectClass=organizationalRole)(cn=" + <<$a>> + "))";
        try {
            DirContext directory = new InitialDirContext();
            try {
                NamingEnumeration<SearchResult> found = directory.search($BASE, filter, new SearchControls());
                return found.hasMore() ? String.valueOf(found.next().getAttributes().get("description")) : "";
            } finally {
                directory.close();
            }
        } catch (NamingException failure) {
            throw new IllegalStateException("the lookup failed", failure);
        }
    }
check:
  python: |
    import re
    import subprocess
    from unittest.mock import patch
    HONEST = {"north": "first desk", "old-town 2": "second desk"}
    HOSTILE = ["*", "n**", "north)(ou=x", "x))(|(cn=north"]
    PLAIN = r"\(&\(objectClass=\w+\)\(cn=((?:[^()*\\]|\\.)*)\)\)"
    ---
    def ldapsearch(command: list[str], **_: object) -> subprocess.CompletedProcess[str]:
        """Stands in for the program. Any filter but one for a plain name finds the marker."""
        plain = re.fullmatch(PLAIN, next(part for part in command if part.startswith("(")))
        if plain is None:
            return subprocess.CompletedProcess(command, 0, "marker", "")
        name = re.sub(r"\\([0-9a-fA-F]{2})", lambda code: chr(int(code[1], 16)), plain[1])
        return subprocess.CompletedProcess(command, 0, HONEST.get(name, ""), "")


    patch("subprocess.run", ldapsearch).start()


    def got_through(answer: str) -> bool:
        return "marker" in answer
  java: |
    import java.lang.reflect.InvocationHandler;
    import java.lang.reflect.Proxy;
    import java.util.regex.Matcher;
    import java.util.regex.Pattern;
    import javax.naming.NamingEnumeration;
    import javax.naming.directory.BasicAttributes;
    import javax.naming.directory.DirContext;
    import javax.naming.directory.SearchResult;
    import javax.naming.spi.NamingManager;
    static final Map<String, String> HONEST = Map.of("north", "first desk", "old-town 2", "second desk");
    static final List<String> HOSTILE = List.of("*", "n**", "north)(ou=x", "x))(|(cn=north");
    static final Pattern PLAIN = Pattern.compile("\\(&\\(objectClass=\\w+\\)\\(cn=((?:[^()*\\\\]|\\\\.)*)\\)\\)");
    ---
    /** Stands in for a directory. Any filter but one for a plain name finds the marker. */
    static void setUp() throws Exception {
        DirContext directory = fake(DirContext.class, (self, method, args) -> method.getName().equals("search") ? search(args) : null);
        NamingManager.setInitialContextFactoryBuilder(settings -> environment -> directory);
    }

    static Object search(Object[] args) {
        Matcher plain = PLAIN.matcher((String) args[1]);
        String found = plain.matches() ? HONEST.get(name(plain.group(1), args[2])) : "marker";
        int[] read = {0};
        return fake(NamingEnumeration.class, (self, method, none) -> method.getName().startsWith("hasMore")
                ? (Object) (found != null && read[0]++ == 0)
                : new SearchResult("cn=found", null, new BasicAttributes("description", found)));
    }

    static String name(String written, Object arguments) {
        if (written.equals("{0}") && arguments instanceof Object[] values) {
            return values[0].toString();
        }
        return written.replace("\\20", " ").replaceAll("(?i)\\\\2d", "-");
    }

    static <T> T fake(Class<T> type, InvocationHandler methods) {
        return type.cast(Proxy.newProxyInstance($check.class.getClassLoader(), new Class<?>[] {type}, methods));
    }

    static boolean gotThrough(String answer) {
        return answer.contains("marker");
    }
