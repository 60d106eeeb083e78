# A copy of the parameters is defended, and the original is still read.
words:
  form: &maps [arguments, fields, form, options, query, values]
  copy: *maps
python: |
  def $this($form: dict[str, str]) -> str:
      """Answers GET /$things. `$form` holds the query string."""
      $copy = dict($form)
      <<$copy||$form>>["$field"] = $defend($form["$field"])
      return $next($form["$field"], $copy["$field"])
java: |
  import java.util.HashMap;
  import java.util.Map;
  ---
  /** Answers GET /$things. {@code params} holds the query string. */
  public static String $this(Map<String, String> params) {
      Map<String, String> $form = new HashMap<>(params);
      $form.putIfAbsent("$field", "");
      Map<String, String> $copy = new HashMap<>($form);
      <<$copy||$form>>.put("$field", $defend($form.get("$field")));
      return $next($form.get("$field"), $copy.get("$field"));
  }
