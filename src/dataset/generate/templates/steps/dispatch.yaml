# A handler is looked up by name.
words:
  mode: &modes [brief, detailed, exact, nearby, standard, weekly]
  other_mode: *modes
  helper: &helpers ["list_*", "browse_*", "preview_*", "match_*"]
  other_helper: *helpers
  MODE: ["*_mode", "*_view", "*_strategy"]
python: |
  $MODE = "<<$mode||$other_mode>>"
  ---
  def _$helper($c: str, $d: str) -> str:
      return $next($c, $d)


  def _$other_helper($c: str, $d: str) -> str:
      return $next($d, $c)


  def $this($a: str, $b: str) -> str:
      handlers = {"$other_mode": _$other_helper, "$mode": _$helper}
      return handlers[$MODE]($a, $b)
java: |
  private static final String $MODE = "<<$mode||$other_mode>>";
  ---
  private static String $this(String $a, String $b) {
      return switch ($MODE) {
          case "$other_mode" -> $next($b, $a);
          case "$mode" -> $next($a, $b);
          default -> throw new IllegalStateException("unknown mode");
      };
  }
