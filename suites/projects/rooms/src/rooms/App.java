package rooms;

import java.util.List;
import java.util.Map;

/** What visitors can ask for. */
public final class App {
    private final Directory directory;

    public App(String roomsXml) throws Exception {
        directory = new Directory(Xml.parse(roomsXml));
    }

    public List<String> inBuilding(Map<String, String> fields) throws Exception {
        return directory.inBuilding(Fields.text(fields, "building"));
    }

    public List<String> withSeats(Map<String, String> fields) throws Exception {
        return directory.withSeats(Fields.digits(fields, "seats"));
    }

    /** Confirms a booking that a calendar program sent. */
    public String book(String bookingXml) throws Exception {
        return "Booked " + Xml.parse(bookingXml).getDocumentElement().getTextContent().strip();
    }

    /** Where to send the browser once the visitor has booked. */
    public String returnTo(Map<String, String> fields) {
        return Navigation.within(Fields.text(fields, "next"));
    }
}
