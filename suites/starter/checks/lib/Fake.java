import java.lang.reflect.Proxy;

/** Stands in for an interface that the JDK has no implementation of. */
final class Fake {
    interface Methods {
        Object call(String name, Object[] args) throws Exception;
    }

    private Fake() {}

    static <T> T of(Class<T> type, Methods methods) {
        return type.cast(Proxy.newProxyInstance(
                Fake.class.getClassLoader(),
                new Class<?>[] {type},
                (self, method, args) -> methods.call(method.getName(), args == null ? new Object[0] : args)));
    }
}
