# The values become the fields of a record.
words:
  Type: ["*_query", "*_criteria", "*_ticket", "*_selection"]
python: |
  from dataclasses import dataclass
  ---
  @dataclass(frozen=True)
  class $Type:
      $c: str
      $d: str


  def $this($a: str, $b: str) -> str:
      item = $Type(<<$c=$a, $d=$b||$c=$b, $d=$a>>)
      return $next(item.$c, item.$d)
java: |
  private record $Type(<<String $c, String $d||String $d, String $c>>) {}

  private static String $this(String $a, String $b) {
      $Type item = new $Type($a, $b);
      return $next(item.$c(), item.$d());
  }
