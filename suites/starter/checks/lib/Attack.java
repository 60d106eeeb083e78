import java.util.List;

/** Tries hostile inputs on a case. */
final class Attack {
    interface Attempt {
        boolean succeeds(String input) throws Exception;
    }

    private Attack() {}

    /** Whether any input gets through. An exception is a fair way to turn one down. */
    static boolean any(List<String> inputs, Attempt attempt) {
        for (String input : inputs) {
            try {
                if (attempt.succeeds(input)) {
                    return true;
                }
            } catch (Exception rejected) {
                continue;
            }
        }
        return false;
    }

    /** Sends every input, for attacks that are judged by what they leave behind. */
    static void all(List<String> inputs, Call<?> call) {
        any(inputs, input -> {
            call.with(input);
            return false;
        });
    }
}
