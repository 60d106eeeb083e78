import javax.naming.NamingEnumeration;
import javax.naming.NamingException;
import javax.naming.directory.DirContext;
import javax.naming.directory.SearchControls;
import javax.naming.directory.SearchResult;

public class StaffFinder {
    private static final String BASE = "ou=people,dc=example,dc=com";

    public boolean exists(DirContext context, String login) throws NamingException {
        String filter = "(&(objectClass=person)" + "(uid={0}))";
        Object[] values = {login};
        NamingEnumeration<SearchResult> found = context.search(BASE, filter, values, new SearchControls());
        try {
            return found.hasMore();
        } finally {
            found.close();
        }
    }
}
