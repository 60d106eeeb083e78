# A table of settings names the value that goes first.
words:
  TABLE: ["*_settings", "*_options", "*_config"]
  setting: [match, primary, search]
  locale: [de, en, fr, nl]
python: |
  $TABLE = {"locale": "$locale", "$setting": "<<$c||$d>>"}
  ---
  def $this($a: str, $b: str) -> str:
      fields = {"$c": $a, "$d": $b}
      chosen = fields.pop($TABLE["$setting"])
      (remaining,) = fields.values()
      return $next(chosen, remaining)
java: |
  import java.util.HashMap;
  import java.util.Map;
  private static final Map<String, String> $TABLE = Map.of("locale", "$locale", "$setting", "<<$c||$d>>");
  ---
  private static String $this(String $a, String $b) {
      Map<String, String> fields = new HashMap<>(Map.of("$c", $a, "$d", $b));
      String chosen = fields.remove($TABLE.get("$setting"));
      return $next(chosen, fields.values().iterator().next());
  }
