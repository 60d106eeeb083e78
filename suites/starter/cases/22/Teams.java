import java.util.LinkedHashMap;
import java.util.Map;
import javax.naming.NamingException;
import javax.naming.directory.DirContext;
import javax.naming.directory.SearchControls;
import javax.naming.ldap.Rdn;

public class Teams {
    public boolean hasMembers(DirContext context, String team) throws NamingException {
        Map<String, String> terms = new LinkedHashMap<>();
        terms.put("objectClass", "person");
        terms.put("ou", team);
        StringBuilder filter = new StringBuilder("(&");
        terms.forEach((name, value) -> filter.append('(').append(name).append('=').append(encode(value)).append(')'));
        var found = context.search("dc=example,dc=com", filter + ")", new SearchControls());
        try {
            return found.hasMore();
        } finally {
            found.close();
        }
    }

    private static String encode(String value) {
        return Rdn.escapeValue(value);
    }
}
