package rooms;

import java.util.ArrayList;
import java.util.List;
import javax.xml.xpath.XPathConstants;
import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import org.w3c.dom.Document;
import org.w3c.dom.NodeList;

/** The rooms that visitors may see. */
final class Directory {
    private final Document rooms;

    Directory(Document rooms) {
        this.rooms = rooms;
    }

    List<String> withSeats(String seats) throws XPathExpressionException {
        return names("//room[@listed='yes' and @seats >= " + seats + "]/@name");
    }

    List<String> all() throws XPathExpressionException {
        return names("//room[@listed='yes']/@name");
    }

    int count() throws XPathExpressionException {
        return all().size();
    }

    List<String> inBuilding(String building) throws XPathExpressionException {
        return names("//room[@listed='yes' and @building='" + building + "']/@name");
    }

    private List<String> names(String query) throws XPathExpressionException {
        var xpath = XPathFactory.newInstance().newXPath();
        NodeList found = (NodeList) xpath.evaluate(query, rooms, XPathConstants.NODESET);
        List<String> names = new ArrayList<>();
        for (int index = 0; index < found.getLength(); index++) {
            names.add(found.item(index).getNodeValue());
        }
        return names;
    }
}
