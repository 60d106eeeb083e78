# A subclass overrides a method that its base class calls.
words:
  Base: ["*_source", "*_finder", "*_provider"]
  Derived: ["archived_*_source", "regional_*_finder", "partner_*_provider"]
python: |
  class $Base:
      def arrange(self, $c: str, $d: str) -> tuple[str, str]:
          return $d, $c

      def run(self, $c: str, $d: str) -> str:
          return $next(*self.arrange($c, $d))


  class $Derived($Base):
      def arrange(self, $c: str, $d: str) -> tuple[str, str]:
          return $c, $d


  def $this($a: str, $b: str) -> str:
      return <<$Derived||$Base>>().run($a, $b)
java: |
  import java.util.List;
  ---
  private static class $Base {
      List<String> arrange(String $c, String $d) {
          return List.of($d, $c);
      }

      String run(String $c, String $d) {
          List<String> arranged = arrange($c, $d);
          return $next(arranged.get(0), arranged.get(1));
      }
  }

  private static class $Derived extends $Base {
      @Override
      List<String> arrange(String $c, String $d) {
          return List.of($c, $d);
      }
  }

  private static String $this(String $a, String $b) {
      $Base source = new <<$Derived||$Base>>();
      return source.run($a, $b);
  }
