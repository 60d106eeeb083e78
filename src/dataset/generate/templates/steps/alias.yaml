# A second name is a copy of a list, or the list itself.
words:
  list: [history, steps, trail]
  view: [latest, recent, shown]
python: |
  def $this($a: str, $b: str) -> str:
      $list = [$a, $b]
      $view = <<list($list)||$list>>
      $view.reverse()
      return $next($list[0], $list[1])
java: |
  import java.util.ArrayList;
  import java.util.Collections;
  import java.util.List;
  ---
  private static String $this(String $a, String $b) {
      List<String> $list = new ArrayList<>(List.of($a, $b));
      List<String> $view = <<new ArrayList<String>($list)||$list>>;
      Collections.reverse($view);
      return $next($list.get(0), $list.get(1));
  }
