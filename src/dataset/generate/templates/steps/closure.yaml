# One value is bound now, and the other is given later.
words:
  helper: ["bind_*", "make_*_finder", "defer_*_lookup"]
python: |
  from collections.abc import Callable
  ---
  def _$helper($c: str) -> Callable[[str], str]:
      def finish($d: str) -> str:
          return $next(<<$c, $d||$d, $c>>)

      return finish


  def $this($a: str, $b: str) -> str:
      finish = _$helper($a)
      return finish($b)
java: |
  import java.util.function.UnaryOperator;
  ---
  private static UnaryOperator<String> $helper(String $c) {
      return $d -> $next(<<$c, $d||$d, $c>>);
  }

  private static String $this(String $a, String $b) {
      UnaryOperator<String> finish = $helper($a);
      return finish.apply($b);
  }
