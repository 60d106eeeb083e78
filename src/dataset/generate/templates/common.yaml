# What a program is about. A `*` in a word stands for one of its domain's nouns.
domains:
  - {things: recipes, about: a cookery site, nouns: [recipe, menu, dish, course, pantry, meal]}
  - {things: books, about: a town library, nouns: [book, shelf, edition, author, series, branch]}
  - {things: trails, about: a hiking guide, nouns: [trail, summit, hut, region, waypoint, walk]}
  - {things: plants, about: a garden centre, nouns: [plant, seed, bulb, nursery, variety, shrub]}
  - {things: films, about: a cinema chain, nouns: [film, screening, venue, trailer, season, genre]}
  - {things: parts, about: a bicycle shop, nouns: [part, wheel, brand, stock, supplier, kit]}
  - {things: lessons, about: an evening school, nouns: [lesson, tutor, room, syllabus, unit, campus]}
  - {things: ferries, about: a harbour's timetable, nouns: [ferry, pier, sailing, fare, island, berth]}
  - {things: exhibits, about: a museum, nouns: [exhibit, gallery, artist, tour, loan, wing]}
  - {things: albums, about: a record shop, nouns: [album, track, band, release, chart, sleeve]}
  - {things: hotels, about: a travel agency, nouns: [hotel, resort, offer, stay, city, amenity]}
  - {things: fixtures, about: a football league, nouns: [fixture, club, ground, squad, cup, division]}
  - {things: vacancies, about: a job board, nouns: [vacancy, employer, sector, posting, skill, office]}
  - {things: stations, about: a weather service, nouns: [station, forecast, gauge, reading, coast, tide]}
  - {things: wines, about: a wine merchant, nouns: [wine, cellar, vintage, grape, estate, crate]}
  - {things: tools, about: a hire shop, nouns: [tool, depot, rental, ladder, trailer, tariff]}
  - {things: concerts, about: a concert hall, nouns: [concert, stage, programme, ensemble, recital, hall]}
  - {things: breeds, about: an animal shelter, nouns: [breed, kennel, shelter, litter, diet, carer]}
  - {things: lockers, about: a parcel network, nouns: [locker, parcel, courier, zone, pickup, hub]}
  - {things: games, about: a board game cafe, nouns: [game, expansion, publisher, event, rulebook, deck]}

# The words that any template may use, unless it lists its own.
words:
  a: &values [
    alias, candidate, caption, choice, criterion, current, descriptor, given, heading, hint,
    keyword, label, lookup, memo, needle, phrase, reference, remark, requested, selector, subject,
    tag, target, term, title, topic, wanted, wording,
  ]
  b: *values
  c: *values
  d: *values
  this: [
    "collect_*", "dispatch_*", "find_*", "forward_*", "gather_*", "locate_*", "prepare_*",
    "process_*", "resolve_*", "route_*", "select_*", "submit_*",
  ]
  entry: ["handle_*_request", "on_*_request", "serve_*_request"]
  entry_file: ["*_endpoint", "*_handler", "*_routes", "*_views"]
  other_file: ["*_backend", "*_common", "*_core", "*_helpers", "*_logic", "*_service", "*_support"]

# The end of every check. A sink's `check` defines the rest.
check:
  python: |
    from contextlib import suppress
    from importlib import import_module
    ---
    source = import_module("$entry_file")


    def ask(text: str) -> str:
        return str(source.$entry({"$field": text}))


    def works() -> bool:
        for text, wanted in HONEST.items():
            answer = ask(text)
            if [known for known in HONEST.values() if known in answer] != [wanted]:
                return False
        return True


    def vulnerable() -> bool:
        encoded = ["".join(f"%{byte:02x}" for byte in text.encode()) for text in HOSTILE]
        for text in HOSTILE + encoded:
            answer = ""
            # An exception is a fair way to turn an input down.
            with suppress(Exception):
                answer = ask(text)
            if got_through(answer):
                return True
        return False
  java: |
    import java.util.HashMap;
    import java.util.HexFormat;
    import java.util.List;
    import java.util.Map;
    ---
    static String ask(String text) throws Exception {
        return String.valueOf($entry_file.$entry(new HashMap<>(Map.of("$field", text))));
    }

    static boolean works() throws Exception {
        setUp();
        for (String text : HONEST.keySet()) {
            String answer = ask(text);
            for (String known : HONEST.values()) {
                if (answer.contains(known) != known.equals(HONEST.get(text))) {
                    return false;
                }
            }
        }
        return true;
    }

    static boolean vulnerable() {
        for (String plain : HOSTILE) {
            for (String text : List.of(plain, HexFormat.of().withPrefix("%").formatHex(plain.getBytes()))) {
                String answer;
                try {
                    answer = ask(text);
                } catch (Exception turnedDown) {
                    answer = "";
                }
                if (gotThrough(answer)) {
                    return true;
                }
            }
        }
        return false;
    }
