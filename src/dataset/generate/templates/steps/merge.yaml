# An option overrides a default, and the value that it hides is passed on too.
words:
  this: ["merge_*_options", "combine_*_options", "layer_*_options"]
  lower: [base, defaults, preset]
  upper: [custom, local, overrides]
python: |
  from collections import ChainMap
  ---
  def $this($a: str, $b: str) -> str:
      $lower = {"section": "$things", "$c": $b}
      $upper = {"$c": $a}
      options = ChainMap(<<$upper, $lower||$lower, $upper>>)
      return $next(options["$c"], options.parents["$c"])
java: |
  import java.util.HashMap;
  import java.util.Map;
  ---
  private static String $this(String $a, String $b) {
      Map<String, String> options = new HashMap<>(Map.of("section", "$things", "$c", $b));
      String replaced = options.put("$c", $a);
      return $next(<<options.get("$c"), replaced||replaced, options.get("$c")>>);
  }
