import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

public class Customers {
    private static final String TABLE = "customers";

    public String email(Connection db, String name) throws SQLException {
        String sql = "SELECT email FROM " + TABLE + " WHERE name = '" + name + "'";
        try (Statement statement = db.createStatement()) {
            ResultSet rows = statement.executeQuery(sql);
            return rows.next() ? rows.getString("email") : null;
        }
    }
}
