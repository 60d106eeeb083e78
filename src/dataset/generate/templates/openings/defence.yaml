# The input is passed on both as it came and defended.
python: |
  def $this(params: dict[str, str]) -> str:
      """Answers GET /$things. `params` holds the query string."""
      $a = params["$field"]
      $b = $defend($a)
      return $next(<<$a, $b||$b, $a>>)
java: |
  import java.util.Map;
  ---
  /** Answers GET /$things. {@code params} holds the query string. */
  public static String $this(Map<String, String> params) {
      String $a = params.getOrDefault("$field", "");
      String $b = $defend($a);
      return $next(<<$a, $b||$b, $a>>);
  }
