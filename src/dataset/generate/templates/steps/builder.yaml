# An object collects the values through its methods.
words:
  Type: ["*_builder", "*_draft", "*_form"]
  this: ["build_*_lookup", "compose_*_lookup", "draft_*_lookup"]
python: |
  class $Type:
      def __init__(self) -> None:
          self._values: list[str] = []

      def add(self, value: str) -> "$Type":
          self._values.append(value)
          return self

      def send(self) -> str:
          $c, $d = self._values
          return $next($d, $c)


  def $this($a: str, $b: str) -> str:
      return $Type().<<add($b).add($a)||add($a).add($b)>>.send()
java: |
  private static class $Type {
      private String $c = "";
      private String $d = "";

      $Type $c(String value) {
          $c = value;
          return this;
      }

      $Type $d(String value) {
          $d = value;
          return this;
      }

      String send() {
          return $next($c, $d);
      }
  }

  private static String $this(String $a, String $b) {
      return new $Type().<<$d($b).$c($a)||$d($a).$c($b)>>.send();
  }
