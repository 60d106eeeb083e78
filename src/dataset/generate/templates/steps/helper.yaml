# A helper returns its arguments as parts of a key.
words:
  helper: ["make_*_key", "*_lookup_key", "describe_*_request"]
python: |
  def _$helper($c: str, $d: str) -> tuple[str, str, str]:
      return "$things", <<$c, $d||$d, $c>>


  def $this($a: str, $b: str) -> str:
      key = _$helper($a, $b)
      return $next(*key[1:])
java: |
  import java.util.List;
  ---
  private static List<String> $helper(String $c, String $d) {
      return List.of("$things", <<$c, $d||$d, $c>>);
  }

  private static String $this(String $a, String $b) {
      List<String> key = $helper($a, $b);
      return $next(key.get(1), key.get(2));
  }
