# An exception carries the values to its handler.
words:
  Type: ["*_moved", "*_deferred", "*_unavailable"]
  helper: ["try_*_index", "ask_*_index", "query_*_index"]
  FLAG: ["*_index_ready", "*_index_enabled", "use_*_index"]
python: |
  $FLAG = <<True||False>>
  ---
  class $Type(Exception):
      def __init__(self, $c: str, $d: str) -> None:
          super().__init__("the index is not in use")
          self.$c = $c
          self.$d = $d


  def _$helper($a: str, $b: str) -> str:
      if not $FLAG:
          raise $Type($a, $b)
      return $next($a, $b)


  def $this($a: str, $b: str) -> str:
      try:
          return _$helper($a, $b)
      except $Type as signal:
          return $next(signal.$d, signal.$c)
java: |
  private static final boolean $FLAG = <<true||false>>;
  ---
  private static class $Type extends Exception {
      final String $c;
      final String $d;

      $Type(String $c, String $d) {
          super("the index is not in use");
          this.$c = $c;
          this.$d = $d;
      }
  }

  private static String $helper(String $a, String $b) throws $Type {
      if (!$FLAG) {
          throw new $Type($a, $b);
      }
      return $next($a, $b);
  }

  private static String $this(String $a, String $b) {
      try {
          return $helper($a, $b);
      } catch ($Type signal) {
          return $next(signal.$d, signal.$c);
      }
  }
