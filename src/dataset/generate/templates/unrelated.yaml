# Harmless code that the input never reaches.
- words: {this: ["count_*_pages", "*_page_count"], size: ["12", "20", "25", "50"]}
  python: |
    def $this(total: int, per_page: int = $size) -> int:
        return max(1, (total + per_page - 1) // max(1, per_page))
  java: |
    static int $this(int total) {
        return Math.max(1, Math.floorDiv(total - 1, $size) + 1);
    }
- words: {this: ["format_*_price", "*_price_text"], currency: [EUR, GBP, CHF]}
  python: |
    def $this(cents: int) -> str:
        return f"{cents / 100:.2f} $currency"
  java: |
    import java.math.BigDecimal;
    ---
    static String $this(long cents) {
        return BigDecimal.valueOf(cents, 2) + " $currency";
    }
- words: {this: ["average_*_rating", "mean_*_score"]}
  python: |
    from statistics import fmean
    ---
    def $this(ratings: list[int]) -> float:
        return round(fmean(ratings), 1) if ratings else 0.0
  java: |
    import java.util.List;
    ---
    static double $this(List<Integer> ratings) {
        return ratings.stream().mapToInt(Integer::intValue).average().orElse(0);
    }
- words: {this: ["is_new_*", "is_recent_*"], days: ["7", "14", "30"]}
  python: |
    from datetime import date
    ---
    def $this(added: date, today: date) -> bool:
        return (today - added).days < $days
  java: |
    import java.time.LocalDate;
    ---
    static boolean $this(LocalDate added, LocalDate today) {
        return added.plusDays($days).isAfter(today);
    }
- words: {this: ["*_slug", "make_*_slug"]}
  python: |
    import re
    ---
    def $this($a: str) -> str:
        return re.sub(r"[^a-z0-9]+", "-", $a.lower()).strip("-")
  java: |
    import java.util.Locale;
    ---
    static String $this(String $a) {
        return $a.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-");
    }
- words: {this: ["shorten_*_text", "*_teaser"], size: ["60", "80", "140"]}
  python: |
    import textwrap
    ---
    def $this($a: str) -> str:
        return textwrap.shorten($a, $size, placeholder="...")
  java: |
    static String $this(String $a) {
        return $a.length() <= $size ? $a : $a.substring(0, $size) + "...";
    }
- words: {this: ["is_*_desk_open", "*_support_is_open"], HOURS: ["*_hours", "*_desk_hours"], hour: ["16", "17", "18"]}
  python: |
    $HOURS = range(9, $hour)
    ---
    def $this(weekday: int, hour: int) -> bool:
        return weekday < 5 and hour in $HOURS
  java: |
    import java.time.LocalTime;
    private static final int[] $HOURS = {9, $hour};
    ---
    static boolean $this(LocalTime now) {
        return now.getHour() >= $HOURS[0] && now.getHour() < $HOURS[1];
    }
- words: {this: ["index_*_names", "group_*_names"]}
  python: |
    def $this(names: list[str]) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name in sorted(names):
            groups.setdefault(name[:1].upper(), []).append(name)
        return groups
  java: |
    import java.util.List;
    import java.util.Map;
    import java.util.stream.Collectors;
    ---
    static Map<Character, List<String>> $this(List<String> names) {
        return names.stream()
                .filter(name -> !name.isEmpty())
                .collect(Collectors.groupingBy(name -> name.charAt(0)));
    }
- words: {this: ["format_*_duration", "*_duration_text"]}
  python: |
    def $this(minutes: int) -> str:
        hours, rest = divmod(minutes, 60)
        return f"{hours} h {rest} min" if hours else f"{rest} min"
  java: |
    static String $this(int minutes) {
        return minutes < 60 ? minutes + " min" : minutes / 60 + " h " + minutes % 60 + " min";
    }
- words: {this: ["describe_*_count", "*_count_text"]}
  python: |
    def $this(count: int) -> str:
        if count == 0:
            return "none yet"
        return "one match" if count == 1 else f"{count} matches"
  java: |
    static String $this(int count) {
        if (count == 0) {
            return "none yet";
        }
        return count == 1 ? "one match" : count + " matches";
    }
