import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

public class Shipments {
    public String status(Connection db, Map<String, String> params) throws SQLException {
        List<String> conditions = new ArrayList<>();
        conditions.add("archived = 0");
        conditions.add("id = " + literal(params.get("id")));
        String sql = "SELECT status FROM shipments WHERE " + String.join(" AND ", conditions);
        try (PreparedStatement statement = db.prepareStatement(sql)) {
            ResultSet rows = statement.executeQuery();
            return rows.next() ? rows.getString("status") : null;
        }
    }

    private static String literal(String value) {
        return String.valueOf(Long.parseLong(value.strip()));
    }
}
