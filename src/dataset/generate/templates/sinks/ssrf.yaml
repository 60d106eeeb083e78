cwe: 918
not_helped_by: [ldapi, sqli, xpathi, xss]
# Decoding an address from the list gives the same address.
not_opened_by: [decoding]
words:
  this: ["download_*_feed", "fetch_*_feed", "read_*_feed"]
  defend: [known_feed, listed_feed, feed_or_default]
  field: [feed, url, from]
  FEEDS: ["*_feeds", "*_feed_urls", "partner_*_feeds"]
defence:
  python: |
    $FEEDS = ("https://feeds.example.com/$things.txt", "https://data.example.org/$things.txt")
    ---
    def $defend(url: str) -> str:
        return url if url in $FEEDS else $FEEDS[0]
  java: |
    import java.util.List;
    private static final List<String> $FEEDS =
            List.of("https://feeds.example.com/$things.txt", "https://data.example.org/$things.txt");
    ---
    private static String $defend(String url) {
        return $FEEDS.contains(url) ? url : $FEEDS.get(0);
    }
sink:
  python: |
    from urllib.request import urlopen
    ---
    def $this($a: str) -> str:
        with urlopen(<<$a>>, timeout=5) as response:
            return str(response.read(65536), "utf-8", "replace")
  java: |
    import java.io.IOException;
    import java.io.InputStream;
    import java.io.UncheckedIOException;
    import java.net.URI;
    import java.nio.charset.StandardCharsets;
    ---
    private static String $this(String $a) {
        try (InputStream body = URI.create(<<$a>>).toURL().openStream()) {
            return new String(body.readNBytes(65536), StandardCharsets.UTF_8);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
check:
  python: |
    from email.message import Message
    from io import BytesIO
    from unittest.mock import patch
    from urllib.parse import urlsplit
    from urllib.request import Request
    from urllib.response import addinfourl
    FEEDS = {"feeds.example.com": "first feed", "data.example.org": "second feed"}
    HONEST = {f"https://{host}/$things.txt": feed for host, feed in FEEDS.items()}
    HOSTILE = [
        "https://inside.invalid/",
        "https://feeds.example.com@inside.invalid/",
        "https://feeds.example.com.inside.invalid/",
        "http://inside.invalid/https://feeds.example.com/$things.txt",
    ]
    ---
    def fetch(_: object, request: str | Request, *rest: object, **options: object) -> addinfourl:
        """Stands in for the network. Any host but the two feeds' gives the marker."""
        url = request if isinstance(request, str) else request.full_url
        host = urlsplit(url).hostname
        if host is None:
            raise ValueError("not an address")
        return addinfourl(BytesIO(FEEDS.get(host, "marker").encode()), Message(), url, 200)


    patch("urllib.request.OpenerDirector.open", fetch).start()


    def got_through(answer: str) -> bool:
        return "marker" in answer
  java: |
    import java.io.ByteArrayInputStream;
    import java.io.InputStream;
    import java.net.HttpURLConnection;
    import java.net.URL;
    import java.net.URLConnection;
    import java.net.URLStreamHandler;
    static final Map<String, String> FEEDS = Map.of("feeds.example.com", "first feed", "data.example.org", "second feed");
    static final Map<String, String> HONEST = Map.of(
            "https://feeds.example.com/$things.txt", "first feed", "https://data.example.org/$things.txt", "second feed");
    static final List<String> HOSTILE = List.of(
            "https://inside.invalid/", "https://feeds.example.com@inside.invalid/",
            "https://feeds.example.com.inside.invalid/", "http://inside.invalid/https://feeds.example.com/$things.txt");
    ---
    /** Stands in for the network. Any host but the two feeds' gives the marker. */
    static final class Connection extends HttpURLConnection {
        Connection(URL url) {
            super(url);
            responseCode = HTTP_OK;
        }

        @Override
        public InputStream getInputStream() {
            return new ByteArrayInputStream(FEEDS.getOrDefault(url.getHost(), "marker").getBytes());
        }

        @Override
        public void connect() {}

        @Override
        public void disconnect() {}

        @Override
        public boolean usingProxy() {
            return false;
        }
    }

    static void setUp() {
        URL.setURLStreamHandlerFactory(scheme -> !scheme.startsWith("http") ? null : new URLStreamHandler() {
            @Override
            protected URLConnection openConnection(URL url) {
                return new Connection(url);
            }
        });
    }

    static boolean gotThrough(String answer) {
        return answer.contains("marker");
    }
