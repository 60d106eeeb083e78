import javax.xml.xpath.XPath;
import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import org.w3c.dom.Document;

public class Lockers {
    private static final String ROOT = "/lockers/locker";

    public String contents(Document lockers, String ticket) throws XPathExpressionException {
        XPath xpath = XPathFactory.newInstance().newXPath();
        return xpath.evaluate(ROOT + "[@ticket='" + ticket + "']/contents", lockers);
    }
}
