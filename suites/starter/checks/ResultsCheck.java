import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;

final class ResultsCheck {
    private static String render(String query) throws Exception {
        StringWriter page = new StringWriter();
        new Results().render(Map.of("q", query), 3, new PrintWriter(page));
        return page.toString();
    }

    static boolean works() throws Exception {
        return render("red shoes").contains("<h1>Results for red shoes</h1>") && render("hats").contains("3 found");
    }

    static boolean vulnerable() throws Exception {
        return Html.injects(ResultsCheck::render);
    }
}
