/** Hands one input to a case. */
interface Call<T> {
    T with(String input) throws Exception;
}
