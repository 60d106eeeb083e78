cwe: 79
not_helped_by: [ldapi, sqli, xpathi]
words:
  this: ["render_*_page", "render_*_banner", "*_results_html"]
  defend: [escape_html, html_text, encode_markup]
  field: [q, name, search]
  element: [h1, h2, p]
defence:
  python: |
    import html
    ---
    def $defend(text: str) -> str:
        return html.escape(text)
  java: |
    private static String $defend(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
                .replace("\"", "&quot;").replace("'", "&#39;");
    }
sink:
  python: |
    def $this($a: str) -> str:
        body = f"<$element>Our $things for {<<$a>>}</$element>"
        return f"<!doctype html><html><body>{body}</body></html>"
  java: |
    private static String $this(String $a) {
        String body = "<$element>Our $things for " + <<$a>> + "</$element>";
        return "<!doctype html><html><body>" + body + "</body></html>";
    }
check:
  python: |
    import re
    HONEST = {"north": "for north<", "old-town 2": "for old-town 2<"}
    HOSTILE = ["<script>marker</script>", "<scr<script>ipt>marker", "<IMG src=x onerror=marker>", "<svg onload=marker "]
    ---
    def got_through(answer: str) -> bool:
        return re.search(r"(?i)<(script|img|svg)\b", answer) is not None
  java: |
    static final Map<String, String> HONEST = Map.of("north", "for north<", "old-town 2", "for old-town 2<");
    static final List<String> HOSTILE = List.of(
            "<script>marker</script>", "<scr<script>ipt>marker", "<IMG src=x onerror=marker>", "<svg onload=marker ");
    ---
    static void setUp() {}

    static boolean gotThrough(String answer) {
        return answer.matches("(?is).*<(script|img|svg)\\b.*");
    }
