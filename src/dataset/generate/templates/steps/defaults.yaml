# An argument that the caller leaves out has a default.
words:
  helper: ["arrange_*", "order_*_terms", "apply_*_layout"]
  flag: [compact, legacy, mirrored, preview]
python: |
  def _$helper($c: str, $d: str, $flag: bool = <<False||True>>) -> str:
      if $flag:
          return $next($d, $c)
      return $next($c, $d)


  def $this($a: str, $b: str) -> str:
      return _$helper($a, $b)
java: |
  private static String $helper(String $c, String $d, boolean $flag) {
      if ($flag) {
          return $next($d, $c);
      }
      return $next($c, $d);
  }

  private static String $this(String $a, String $b) {
      return $helper($a, $b, <<false||true>>);
  }
