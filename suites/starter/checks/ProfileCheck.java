import java.util.Map;

final class ProfileCheck {
    private static String page(String nickname) throws Exception {
        return new Profile().page(Map.of("nickname", nickname));
    }

    static boolean works() throws Exception {
        return page("Ada L").matches("(?s).*<input [^>]*value=(['\"])Ada L\\1.*") && page("bob7").contains("bob7");
    }

    static boolean vulnerable() throws Exception {
        return Html.injects(ProfileCheck::page);
    }
}
