cwe: 643
not_helped_by: [ldapi]
words:
  this: ["read_*_catalogue", "query_*_catalogue", "describe_*_item"]
  defend: [drop_apostrophes, xpath_literal, without_quotes]
  field: [code, name, sku]
defence:
  python: |
    def $defend(text: str) -> str:
        return text.replace("'", "")
  java: |
    private static String $defend(String text) {
        return text.replace("'", "");
    }
sink:
  python: |
    from xml.etree import ElementTree
    ---
    def $this($a: str) -> str:
        catalogue = ElementTree.parse("$things.xml").getroot()
        items = catalogue.findall(f"./published/item[@$field='{<<$a>>}']")
        return "\n".join(item.text or "" for item in items)
  java: |
    import javax.xml.xpath.XPathExpressionException;
    import javax.xml.xpath.XPathFactory;
    import org.xml.sax.InputSource;
    ---
    private static String $this(String $a) {
        String expression = "/$things/published/item[@$field='" + <<$a>> + "']";
        try {
            return XPathFactory.newInstance().newXPath().evaluate(expression, new InputSource("$things.xml"));
        } catch (XPathExpressionException failure) {
            throw new IllegalStateException("the lookup failed", failure);
        }
    }
check:
  python: |
    from pathlib import Path
    HONEST = {"north": "first item", "old-town 2": "second item"}
    HOSTILE = [
        "north']/../../drafts/item[@$field='next",
        "north']/../..//*[@$field='next",
        'north"]/../../drafts/item[@$field="next',
    ]
    ---
    items = "".join(f"<item $field='{name}'>{text}</item>" for name, text in HONEST.items())
    drafts = "<drafts><item $field='next'>marker</item></drafts>"
    Path("$things.xml").write_text(f"<$things><published>{items}</published>{drafts}</$things>")


    def got_through(answer: str) -> bool:
        return "marker" in answer
  java: |
    import java.nio.file.Files;
    import java.nio.file.Path;
    static final Map<String, String> HONEST = Map.of("north", "first item", "old-town 2", "second item");
    static final List<String> HOSTILE = List.of(
            "x' or '1'='1", "x\" or \"1\"=\"1", "x']|//*[@$field='next", "north']/../../drafts/item[@$field='next");
    ---
    static void setUp() throws Exception {
        Files.writeString(Path.of("$things.xml"), "<$things><published><item $field='other'>marker</item>"
                + "<item $field='north'>first item</item><item $field='old-town 2'>second item</item></published>"
                + "<drafts><item $field='next'>marker</item></drafts></$things>");
    }

    static boolean gotThrough(String answer) {
        return answer.contains("marker");
    }
