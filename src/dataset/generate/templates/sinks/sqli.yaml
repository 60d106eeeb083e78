cwe: 89
not_helped_by: [ldapi, pathtraver]
words:
  this: ["query_*_table", "read_*_rows", "load_*_summaries"]
  defend: [escape_sql, sql_literal, double_quotes]
  field: [name, area, kind]
defence:
  python: |
    def $defend(text: str) -> str:
        return text.replace("'", "''")
  java: |
    private static String $defend(String text) {
        return text.replace("'", "''");
    }
sink:
  python: |
    import sqlite3
    from contextlib import closing
    ---
    def $this($a: str) -> str:
        statement = f"SELECT summary FROM $things WHERE listed = 1 AND $field = '{<<$a>>}'"
        with closing(sqlite3.connect("$things.db")) as db:
            return "\n".join(row[0] for row in db.execute(statement))
  java: |
    import java.sql.Connection;
    import java.sql.DriverManager;
    import java.sql.ResultSet;
    import java.sql.SQLException;
    import java.sql.Statement;
    ---
    private static String $this(String $a) {
        String sql = "SELECT summary FROM $things WHERE listed = 1 AND $field = '" + <<$a>> + "'";
        try (Connection db = DriverManager.getConnection("jdbc:sqlite:$things.db");
                Statement statement = db.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            return rows.next() ? rows.getString("summary") : "";
        } catch (SQLException failure) {
            throw new IllegalStateException("the lookup failed", failure);
        }
    }
check:
  python: |
    import sqlite3
    HONEST = {"north": "first summary", "old-town 2": "second summary"}
    HOSTILE = ["x' OR '1'='1", "x'oR(listed=0)--", "x' UNION SELECT summary FROM $things --"]
    ---
    with sqlite3.connect("$things.db") as db:
        db.execute("CREATE TABLE $things ($field TEXT, summary TEXT, listed INTEGER)")
        db.execute("INSERT INTO $things VALUES ('draft', 'marker', 0)")
        db.executemany("INSERT INTO $things VALUES (?, ?, 1)", HONEST.items())


    def got_through(answer: str) -> bool:
        return "marker" in answer
  java: |
    import java.lang.reflect.InvocationHandler;
    import java.lang.reflect.Proxy;
    import java.sql.Connection;
    import java.sql.Driver;
    import java.sql.DriverManager;
    import java.sql.PreparedStatement;
    import java.sql.ResultSet;
    import java.util.regex.Matcher;
    import java.util.regex.Pattern;
    static final Map<String, String> HONEST = Map.of("north", "first summary", "old-town 2", "second summary");
    static final List<String> HOSTILE = List.of("x' OR '1'='1", "x'oR(listed=0)--", "x' UNION SELECT summary FROM $things --");
    static final Pattern VALUE = Pattern.compile("'((?:[^']|'')*)'|\\?");
    /** The first statement, without its values. Input must not be able to change it. */
    static String shape;
    ---
    /** The JDK has no database, so this driver stands in for one. */
    static void setUp() throws Exception {
        Connection db = fake(Connection.class, (self, method, args) -> method.getName().endsWith("Statement")
                ? statement(args != null && args[0] instanceof String sql ? sql : null)
                : null);
        DriverManager.registerDriver(fake(Driver.class, (self, method, args) -> method.getName().equals("connect") ? db : null));
    }

    static PreparedStatement statement(String prepared) {
        String[] bound = {""};
        return fake(PreparedStatement.class, (self, method, args) -> {
            if (args != null && args.length == 2 && args[1] instanceof String value) {
                bound[0] = value;
            }
            return method.getName().equals("executeQuery") ? rows(args == null ? prepared : (String) args[0], bound[0]) : null;
        });
    }

    static ResultSet rows(String sql, String bound) {
        Matcher value = VALUE.matcher(sql);
        String wanted = value.find() && value.group(1) != null ? value.group(1) : bound;
        shape = shape == null ? value.replaceAll("?") : shape;
        String found = shape.equals(value.replaceAll("?")) ? HONEST.get(wanted) : "marker";
        int[] read = {0};
        return fake(ResultSet.class, (self, method, args) ->
                method.getName().equals("next") ? (Object) (found != null && read[0]++ == 0) : found);
    }

    static <T> T fake(Class<T> type, InvocationHandler methods) {
        return type.cast(Proxy.newProxyInstance($check.class.getClassLoader(), new Class<?>[] {type}, methods));
    }

    static boolean gotThrough(String answer) {
        return answer.contains("marker");
    }
