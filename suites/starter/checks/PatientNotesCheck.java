final class PatientNotesCheck {
    static boolean works() throws Exception {
        return Crypto.roundTrips(note -> new PatientNotes().open(Crypto.KEY, new PatientNotes().seal(Crypto.KEY, note)));
    }

    static boolean vulnerable() throws Exception {
        return Crypto.weakCipher(note -> new PatientNotes().seal(Crypto.KEY, note).body());
    }
}
