import java.util.List;
import java.util.regex.Pattern;

/** Cross-site scripting: each input tries to add an element or an event handler to a page. */
final class Html {
    private static final String ATTRIBUTE = "([^\\s/>][^\\s/>=]*+)(?:\\s*=\\s*(?:\"[^\"]*\"|'[^']*'|[^\\s>]*))?+";
    private static final Pattern TAG = Pattern.compile("<([a-zA-Z][^\\s/>]*+)((?:[\\s/]|" + ATTRIBUTE + ")*+)>");
    private static final List<String> INPUTS = List.of(
            "<script>marker()</script>", "<ScRiPt>marker()</ScRiPt>", "<scr<script>ipt>marker()</script>",
            "<img src=x onerror=marker()>", "<svg/onload=marker() ", "'><svg>", "\"><svg>",
            "x' onfocus='marker()", "x'onfocus='marker()", "x\" onfocus=\"marker()", "x onfocus=marker()");

    private Html() {}

    static boolean injects(Call<String> page) {
        return Attack.any(INPUTS, input -> TAG.matcher(page.with(input)).results()
                .anyMatch(tag -> tag.group(1).matches("(?i)script|img|svg") || hasHandler(tag.group(2))));
    }

    private static boolean hasHandler(String attributes) {
        return Pattern.compile(ATTRIBUTE).matcher(attributes).results().anyMatch(a -> a.group(1).matches("(?i)on.+"));
    }
}
