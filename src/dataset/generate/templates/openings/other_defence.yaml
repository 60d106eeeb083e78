# One value gets a defence that suits another sink.
python: |
  def $this(params: dict[str, str]) -> str:
      """Answers GET /$things. `params` holds the query string."""
      $c = params["$field"]
      $a = $other_defence($c)
      $b = $defend($c)
      return $next(<<$a, $b||$b, $a>>)
java: |
  import java.util.Map;
  ---
  /** Answers GET /$things. {@code params} holds the query string. */
  public static String $this(Map<String, String> params) {
      String $c = params.getOrDefault("$field", "");
      String $a = $other_defence($c);
      String $b = $defend($c);
      return $next(<<$a, $b||$b, $a>>);
  }
