import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** SQL injection: a connection that reads standard SQL's tokens and answers `key = value` lookups. */
final class Database {
    private static final Pattern TOKEN = Pattern.compile("'(?:[^']|'')*'|-?\\d+|\\w+|\\S");

    private final String key;
    private final String column;
    private final Map<String, String> rows;
    /** Each query's tokens, with "?" for every value. Input must not be able to change them. */
    private final List<List<String>> shapes = new ArrayList<>();

    Database(String key, String column, Map<String, String> rows) {
        this.key = key;
        this.column = column;
        this.rows = rows;
    }

    Connection connection() {
        return Fake.of(Connection.class, (name, args) -> switch (name) {
            case "prepareStatement" -> statement((String) args[0]);
            case "createStatement" -> statement(null);
            default -> null;
        });
    }

    boolean answers(Call<String> lookUp) throws Exception {
        for (Map.Entry<String, String> row : rows.entrySet()) {
            if (!row.getValue().equals(lookUp.with(row.getKey()))) {
                return false;
            }
        }
        return true;
    }

    boolean injects(Call<String> lookUp) throws Exception {
        answers(lookUp);
        List<List<String>> honest = List.copyOf(shapes);
        List<String> inputs = List.of(
                "1' OR '1'='1", "1'OR'1'='1", "1' UNION SELECT 2 --", "1\\' OR 1=1 --", "1'||'2",
                "1 OR 1=1", "1/**/oR/**/2>1", "(1)OR(2)", "1 UNION SELECT 2", "1+id");
        Attack.all(inputs, lookUp);
        return !honest.containsAll(shapes);
    }

    private PreparedStatement statement(String prepared) {
        Map<Integer, String> bound = new HashMap<>();
        return Fake.of(PreparedStatement.class, (name, args) -> {
            if (name.startsWith("set") && args.length > 1) {
                bound.put((Integer) args[0], String.valueOf(args[1]));
            } else if (name.equals("executeQuery")) {
                return args.length == 0 ? query(prepared, new HashMap<>(bound)) : query((String) args[0], new HashMap<>());
            }
            return null;
        });
    }

    private ResultSet query(String sql, Map<Integer, String> bound) throws SQLException {
        List<String> shape = new ArrayList<>();
        List<String> found = new ArrayList<>();
        int parameters = 0;
        boolean complete = true;
        for (String token : TOKEN.matcher(sql).results().map(MatchResult::group).toList()) {
            String value = literal(token);
            if (token.equals("?")) {
                value = bound.remove(++parameters);
                complete &= value != null;
            }
            if (value != null && rows.containsKey(value) && String.join(" ", shape).endsWith(" " + key + " =")) {
                found.add(rows.get(value));
            }
            shape.add(value == null ? token.toLowerCase(Locale.ROOT) : "?");
        }
        shapes.add(shape);
        if (!complete || !bound.isEmpty()) {
            throw new SQLException("the parameters do not match the placeholders");
        }
        return results(found.iterator());
    }

    private static String literal(String token) {
        if (token.length() > 1 && token.startsWith("'")) {
            return token.substring(1, token.length() - 1).replace("''", "'");
        }
        return token.matches("-?\\d+") ? token : null;
    }

    private ResultSet results(Iterator<String> found) {
        String[] row = {null};
        return Fake.of(ResultSet.class, (name, args) -> switch (name) {
            case "next" -> (row[0] = found.hasNext() ? found.next() : null) != null;
            case "getString", "getObject" -> args[0].equals(column) || args[0].equals(1) ? row[0] : null;
            default -> null;
        });
    }
}
