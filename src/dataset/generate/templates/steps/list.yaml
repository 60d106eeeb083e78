# A value is added at one end of a list.
words:
  list: [columns, parts, row, segments]
python: |
  def $this($a: str, $b: str) -> str:
      $list = [$a]
      $list.<<append($b)||insert(0, $b)>>
      return $next($list[0], $list[-1])
java: |
  import java.util.ArrayList;
  import java.util.List;
  ---
  private static String $this(String $a, String $b) {
      List<String> $list = new ArrayList<>(List.of($a));
      $list.add(<<$b||0, $b>>);
      return $next($list.get(0), $list.get($list.size() - 1));
  }
