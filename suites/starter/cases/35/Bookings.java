import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import org.w3c.dom.Document;

public class Bookings {
    public String guest(Document bookings, Map<String, String> params) throws XPathExpressionException {
        Deque<String> steps = new ArrayDeque<>();
        steps.push("guest");
        steps.push("booking[@reference=" + literal(params.get("reference")) + "]");
        steps.push("/bookings");
        return XPathFactory.newInstance().newXPath().evaluate(String.join("/", steps), bookings);
    }

    private static String literal(String value) {
        return value.contains("'") ? '"' + value + '"' : "'" + value + "'";
    }
}
