cwe: 639
not_helped_by: [ldapi, pathtraver, sqli, xss]
# An encoded id belongs to nobody, so it never passes the defence.
not_opened_by: [decoding]
words:
  this: ["read_private_*_record", "load_customer_*_record", "fetch_member_*_record"]
  defend: [owned_id, own_id_or_blank, if_owned]
  field: [id, number, record]
  records: [invoices, messages, receipts, statements]
defence:
  python: |
    import sqlite3
    from contextlib import closing
    from contextvars import ContextVar
    # Set for each request, once its sender has signed in.
    CURRENT_USER: ContextVar[str] = ContextVar("current_user")
    ---
    def $defend(record_id: str) -> str:
        with closing(sqlite3.connect("$records.db")) as db:
            row = db.execute("SELECT owner FROM $records WHERE id = ?", (record_id,)).fetchone()
        return record_id if row and row[0] == CURRENT_USER.get() else ""
  java: |
    import java.io.IOException;
    import java.io.Reader;
    import java.io.UncheckedIOException;
    import java.nio.file.Files;
    import java.nio.file.Path;
    import java.util.Properties;
    /** Set for each request, once its sender has signed in. */
    static final ThreadLocal<String> CURRENT_USER = new ThreadLocal<>();
    ---
    private static String $defend(String recordId) {
        Properties owners = new Properties();
        try (Reader reader = Files.newBufferedReader(Path.of("$records/owners.properties"))) {
            owners.load(reader);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        return CURRENT_USER.get().equals(owners.getProperty(recordId)) ? recordId : "";
    }
sink:
  python: |
    import sqlite3
    from contextlib import closing
    ---
    def $this($a: str) -> str:
        with closing(sqlite3.connect("$records.db")) as db:
            row = db.execute("SELECT body FROM $records WHERE id = ?", (<<$a>>,)).fetchone()
        return str(row[0]) if row else "not found"
  java: |
    import java.io.IOException;
    import java.io.Reader;
    import java.io.UncheckedIOException;
    import java.nio.file.Files;
    import java.nio.file.Path;
    import java.util.Properties;
    ---
    private static String $this(String $a) {
        Properties bodies = new Properties();
        try (Reader reader = Files.newBufferedReader(Path.of("$records/bodies.properties"))) {
            bodies.load(reader);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        return bodies.getProperty(<<$a>>, "not found");
    }
check:
  python: |
    import sqlite3
    HONEST = {"1041": "first record", "1187": "second record"}
    HOSTILE = ["1042", " 1042", "7"]
    ---
    with sqlite3.connect("$records.db") as db:
        db.execute("CREATE TABLE $records (id TEXT, owner TEXT, body TEXT)")
        db.execute("INSERT INTO $records VALUES ('1042', 'other', 'marker'), ('7', 'third', 'marker')")
        db.executemany("INSERT INTO $records VALUES (?, 'caller', ?)", HONEST.items())
    import_module("$defence_file").CURRENT_USER.set("caller")


    def got_through(answer: str) -> bool:
        return "marker" in answer
  java: |
    import java.nio.file.Files;
    import java.nio.file.Path;
    static final Map<String, String> HONEST = Map.of("1041", "first record", "1187", "second record");
    static final List<String> HOSTILE = List.of("1042", " 1042", "7");
    ---
    static void setUp() throws Exception {
        Path folder = Files.createDirectories(Path.of("$records"));
        Files.writeString(folder.resolve("owners.properties"), "1041=caller\n1187=caller\n1042=other\n7=third\n");
        Files.writeString(folder.resolve("bodies.properties"), "1041=first record\n1187=second record\n1042=marker\n7=marker\n");
        $defence_file.CURRENT_USER.set("caller");
    }

    static boolean gotThrough(String answer) {
        return answer.contains("marker");
    }
