# The values wait in a queue, and one is taken from either end.
words:
  this: ["enqueue_*", "schedule_*", "drain_*_queue"]
  queue: [backlog, pending, waiting]
python: |
  from collections import deque
  ---
  def $this($a: str, $b: str) -> str:
      $queue = deque([$a])
      $queue.append($b)
      $c = $queue.<<popleft||pop>>()
      return $next($c, $queue.pop())
java: |
  import java.util.ArrayDeque;
  import java.util.Deque;
  ---
  private static String $this(String $a, String $b) {
      Deque<String> $queue = new ArrayDeque<>();
      $queue.addLast($a);
      $queue.addLast($b);
      String $c = $queue.<<removeFirst||removeLast>>();
      return $next($c, $queue.remove());
  }
