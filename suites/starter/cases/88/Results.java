import java.io.PrintWriter;
import java.util.Map;

public class Results {
    public void render(Map<String, String> params, int hits, PrintWriter response) {
        String query = params.getOrDefault("q", "").strip();
        query = query.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
        response.print("<!doctype html><html><body>");
        response.print("<h1>Results for " + query + "</h1>");
        response.print("<p>" + hits + " found</p>");
        response.print("</body></html>");
    }
}
