# The value that does not reach the sink is only counted.
words:
  this: ["count_*_lookup", "run_*_lookup", "measure_*_lookup"]
  COUNTS: ["*_counts", "*_usage", "*_statistics"]
python: |
  $COUNTS = {"blank": 0, "filled": 0}
  ---
  def $this(<<$a: str, $b: str||$b: str, $a: str>>) -> str:
      $COUNTS["filled" if $b else "blank"] += 1
      return $next($a)
java: |
  import java.util.Map;
  import java.util.concurrent.ConcurrentHashMap;
  private static final Map<String, Long> $COUNTS = new ConcurrentHashMap<>();
  ---
  private static String $this(<<String $a, String $b||String $b, String $a>>) {
      $COUNTS.merge($b.isEmpty() ? "blank" : "filled", 1L, Long::sum);
      return $next($a);
  }
