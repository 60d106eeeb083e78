# A wrapper calls back with the values.
words:
  helper: ["with_*_retry", "retry_*_call", "attempt_*_call"]
python: |
  from collections.abc import Callable
  ---
  def _$helper(action: Callable[[str, str], str], $a: str, $b: str) -> str:
      try:
          return action($a, $b)
      except TimeoutError:
          return action($a, $b)


  def $this($a: str, $b: str) -> str:
      return _$helper(lambda <<$c, $d||$d, $c>>: $next($c, $d), $a, $b)
java: |
  import java.io.UncheckedIOException;
  import java.util.function.BinaryOperator;
  ---
  private static String $helper(BinaryOperator<String> action, String $a, String $b) {
      try {
          return action.apply($a, $b);
      } catch (UncheckedIOException firstFailure) {
          return action.apply($a, $b);
      }
  }

  private static String $this(String $a, String $b) {
      return $helper((<<$c, $d||$d, $c>>) -> $next($c, $d), $a, $b);
  }
