# The order of a call's arguments.
words:
  this: ["limit_*_input", "screen_*_input", "accept_*_input"]
  LIMIT: ["max_*_input", "*_input_limit", "longest_*_query"]
  size: ["2000", "4096", "8000"]
python: |
  $LIMIT = $size
  ---
  def $this($a: str, $b: str) -> str:
      if len($a) + len($b) > $LIMIT:
          raise ValueError("the request is too long")
      return $next(<<$a, $b||$b, $a>>)
java: |
  private static final int $LIMIT = $size;
  ---
  private static String $this(String $a, String $b) {
      if ($a.length() + $b.length() > $LIMIT) {
          throw new IllegalArgumentException("the request is too long");
      }
      return $next(<<$a, $b||$b, $a>>);
  }
