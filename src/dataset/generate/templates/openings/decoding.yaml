# One value is decoded after its defence, which undoes the defence. The other is decoded before.
python: |
  from urllib.parse import unquote
  ---
  def $this(params: dict[str, str]) -> str:
      """Answers GET /$things. `params` holds the query string."""
      $c = params["$field"]
      $a = unquote($defend($c))
      $b = $defend(unquote($c))
      return $next(<<$a, $b||$b, $a>>)
java: |
  import java.net.URLDecoder;
  import java.nio.charset.StandardCharsets;
  import java.util.Map;
  ---
  /** Answers GET /$things. {@code params} holds the query string. */
  public static String $this(Map<String, String> params) {
      String $c = params.getOrDefault("$field", "");
      String $a = URLDecoder.decode($defend($c), StandardCharsets.UTF_8);
      String $b = $defend(URLDecoder.decode($c, StandardCharsets.UTF_8));
      return $next(<<$a, $b||$b, $a>>);
  }
