import java.io.StringReader;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import org.w3c.dom.Document;
import org.xml.sax.InputSource;

/** XPath injection: each input tries to select a record whose key it does not know. */
final class Xml {
    private static final List<String> INPUTS = List.of(
            "x' or '1'='1", "x'or'1'='1", "x' or true() or '", "x']|//*[@*!='",
            "x\" or \"1\"=\"1", "x\" or \"'", "x\"]|//*[@*!=\"'", "1 or true()");

    private Xml() {}

    static Document parse(String text) throws Exception {
        return DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(new InputSource(new StringReader(text)));
    }

    static boolean reveals(String content, Call<String> lookUp) {
        return Attack.any(INPUTS, input -> lookUp.with(input).contains(content));
    }
}
