import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

public class Customers {
    private static final String TABLE = "customers";

    public String email(Connection db, String name) throws SQLException {
        String sql = "SELECT email FROM " + TABLE + " WHERE name = ?";
        try (PreparedStatement statement = db.prepareStatement(sql)) {
            statement.setString(1, name);
            ResultSet rows = statement.executeQuery();
            return rows.next() ? rows.getString("email") : null;
        }
    }
}
