# The value that does not reach the sink is logged, on one line.
words:
  this: ["trace_*_lookup", "run_*_lookup", "logged_*_lookup"]
python: |
  import logging
  logger = logging.getLogger(__name__)
  ---
  def $this(<<$a: str, $b: str||$b: str, $a: str>>) -> str:
      logger.debug("$things lookup: %r", $b)
      return $next($a)
java: |
  import java.util.logging.Logger;
  private static final Logger LOGGER = Logger.getLogger("$things");
  ---
  private static String $this(<<String $a, String $b||String $b, String $a>>) {
      LOGGER.fine("$things lookup: " + $b.replaceAll("[^\\w .-]", "?"));
      return $next($a);
  }
