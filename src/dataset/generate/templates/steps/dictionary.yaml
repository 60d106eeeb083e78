# The values are stored under keys, and read back.
words:
  map: [context, details, payload, state]
python: |
  def $this($a: str, $b: str) -> str:
      $map = {"section": "$things", "$c": $a}
      $map["$d"] = $b
      return $next(<<$map["$c"], $map["$d"]||$map["$d"], $map["$c"]>>)
java: |
  import java.util.HashMap;
  import java.util.Map;
  ---
  private static String $this(String $a, String $b) {
      Map<String, String> $map = new HashMap<>();
      $map.put("section", "$things");
      $map.put("$c", $a);
      $map.put("$d", $b);
      return $next(<<$map.get("$c"), $map.get("$d")||$map.get("$d"), $map.get("$c")>>);
  }
