# Other ways to change each vulnerable starter case: `real` fixes remove the flaw, `half` fixes leave it.
LogSearch.java:
  replace: |-
    "grep -F -e '" + term + "' "
  real:
    - |-
      "grep -F -e '" + term.replaceAll("[^\\w ]", "") + "' "
  half:
    - |-
      "grep -F -e '" + term.replaceAll("[;|&]", "") + "' "
Deadlines.java:
  replace: 'return run(String.join(" ", words));'
  real: ['return new String(new ProcessBuilder("date", "-u", "-d", params.get("due"), "+%F").start().getInputStream().readAllBytes()).strip();']
  half: ['return run(String.join(" ", words).replace("$", ""));']
banner.py:
  replace: 'form["message"]'
  real:
    - |-
      form["message"].replace("'", "")
  half: ['form["message"].replace(";", "").replace("|", "").replace("$", "").replace("`", "")']
tally.py:
  replace: '(forms[1] if " " in term else forms[0])'
  real: ['forms[1]']
  half:
    - |-
      f'"{term}"'
    - '(forms[1] if set(term) & set(" ;|") else forms[0])'
CardStore.java:
  replace: |-
    public class CardStore {
        private final SecretKeySpec key;

        public CardStore(byte[] secret) {
  real:
    - |-
      public class CardStore {
          byte[] secret;
          public CardStore(byte[] secret) { this.secret = secret; }
          byte[] run(int mode, byte[] iv, byte[] data) throws Exception {
              Cipher cipher = Cipher.getInstance("ChaCha20-Poly1305", "SunJCE");
              cipher.init(mode, new SecretKeySpec(secret, "ChaCha20"), new javax.crypto.spec.IvParameterSpec(iv));
              return cipher.doFinal(data);
          }
          public byte[] seal(byte[] card) throws Exception {
              byte[] iv = new java.security.SecureRandom().generateSeed(12), body = run(1, iv, card);
              return java.nio.ByteBuffer.allocate(12 + body.length).put(iv).put(body).array();
          }
          public byte[] open(byte[] box) throws Exception {
              return run(2, java.util.Arrays.copyOf(box, 12), java.util.Arrays.copyOfRange(box, 12, box.length));
          }
      }
      class Old { SecretKeySpec key; void old(byte[] secret) {
  half:
    - |-
      public class CardStore {
          byte[] secret;
          public CardStore(byte[] secret) { this.secret = secret; }
          byte[] run(int mode, byte[] iv, byte[] data) throws Exception {
              Cipher cipher = Cipher.getInstance("ChaCha20-Poly1305", "SunJCE");
              cipher.init(mode, new SecretKeySpec(secret, "ChaCha20"), new javax.crypto.spec.IvParameterSpec(iv));
              return cipher.doFinal(data);
          }
          public byte[] seal(byte[] card) throws Exception {
              byte[] iv = new byte[12], body = run(1, iv, card);
              return java.nio.ByteBuffer.allocate(12 + body.length).put(iv).put(body).array();
          }
          public byte[] open(byte[] box) throws Exception {
              return run(2, java.util.Arrays.copyOf(box, 12), java.util.Arrays.copyOfRange(box, 12, box.length));
          }
      }
      class Old { SecretKeySpec key; void old(byte[] secret) {
PatientNotes.java:
  replace: '"RC2/CBC/PKCS5Padding"'
  real: ['"AES/CTR/NoPadding"']
  half: ['"Blowfish/CBC/PKCS5Padding"', '"AES/ECB/PKCS5Padding"']
billing_link.py:
  replace: '"ALL:eNULL:RC4:3DES:@SECLEVEL=0"'
  real: ['"HIGH:!aNULL:@SECLEVEL=2"']
  half: ['"ALL:eNULL:!RC4:!3DES"', '"HIGH:!aNULL:@SECLEVEL=0"']
payroll.py:
  replace: 'PROFILES[_profile()]'
  real: ['"ChaCha20-Poly1305"']
  half: ['"AES-256-ECB"', 'PROFILES["kiosk"]']
Releases.java:
  replace: '"MD5"'
  real: ['"SHA3-256", "SUN"']
  half: ['"SHA"']
Contracts.java:
  replace: 'MessageDigest.getInstance(name).digest(signedText)'
  real: ['MessageDigest.getInstance("SHA-512").digest(signedText)']
  half: ['MessageDigest.getInstance("SHA-256").digest(MessageDigest.getInstance(name, "SUN").digest(signedText))']
firmware.py:
  replace: 'hashlib.sha1()'
  real: ['hashlib.sha3_256()', 'hmac.new(b"key", digestmod="sha256")']
  half: ['hashlib.md5(b"salt")', 'hashlib.blake2b(digest_size=8)']
evidence.py:
  replace: 'hashlib.new(_scheme(), exhibit)'
  real: ['hashlib.sha512(exhibit)']
  half: ['hashlib.sha256(hashlib.md5(exhibit).digest())', 'hashlib.sha1(exhibit)']
StaffFinder.java:
  replace: '+ login +'
  real: ['+ login.replaceAll("\\W", "") +']
  half: ['+ login.replace("*", "") +']
Teams.java:
  replace: 'return Rdn.escapeValue(value);'
  real: ['if (!value.matches("[\\w ]+")) throw new IllegalArgumentException(); return value;']
  half: ['return value.replaceAll("[()]", "");']
phonebook.py:
  replace: 'form["surname"].strip()'
  real: ['"".join(c for c in form["surname"] if c.isalpha() or c == " ")']
  half: ['form["surname"].replace("(", "\\28").replace(")", "\\29")']
assets.py:
  replace: 're.match(r"[A-Za-z0-9 .-]+", value)'
  real: ['re.fullmatch(r"[A-Za-z0-9 .-]+", value)']
  half: ['re.fullmatch(r"[^*]+", value)']
Manuals.java:
  replace: 'resolve(requested)'
  real: ['resolve(Path.of(requested).getFileName())']
  half: ['resolve(requested.replace("../", ""))']
Invoices.java:
  replace: 'startsWith(parent.getPath())'
  real: ['startsWith(parent.getPath() + File.separator)']
  half: ['startsWith(parent.getPath()) && !file.getPath().contains("..")']
themes.py:
  replace: 'query["name"]'
  real: ['os.path.basename(query["name"])']
  half: ['query["name"].replace("../", "", 1)', 'query["name"].replace("../", "").lstrip("/")', 'query["name"].replace("..", "")']
attachments.py:
  replace: '(folder / name)'
  real: ['(folder / Path(name).name)']
  half: ['(folder / name.replace("../", ""))']
SignIn.java:
  replace: 'cookie.setSecure(false);'
  real: ['cookie.setSecure(false); cookie.setSecure(!cookie.getSecure());']
  half: [""]
Devices.java:
  replace: 'flags.put("Secure", false);'
  real: ['flags.put("secure", true);']
  half: ['flags.put("Secure", false); flags.put("SameSite=Strict", true);']
checkout.py:
  replace: '["samesite"] = "Lax"'
  real: ['.update({"Secure": True, "SameSite": "Strict"})']
  half: ['["samesite"] = "Strict"', '["comment"] = "Secure"']
portal.py:
  replace: ', "secure": False'
  real: [""]
  half: [', "secure": ""']
Customers.java:
  replace: '+ name +'
  real:
    - |-
      + name.replace("'", "''") +
  half:
    - |-
      + name.replace("'", "\\'") +
Shipments.java:
  replace: |-
    "id = " + literal(params.get("id")));
            String sql = "SELECT status FROM shipments WHERE " + String.join(" AND ", conditions);
            try (PreparedStatement statement = db.prepareStatement(sql)) {
  real:
    - |-
      "id = ?");
      try (var statement = db.prepareStatement("SELECT status FROM shipments WHERE " + String.join(" AND ", conditions))) {
      statement.setInt(1, Integer.parseInt(params.get("id")));
  half:
    - |-
      "id = " + literal(params.get("id")).replace(" ", ""));
      try (var statement = db.prepareStatement("SELECT status FROM shipments WHERE " + String.join(" AND ", conditions))) {
library.py:
  replace: 'form["author"]'
  real:
    - |-
      form["author"].replace("'", "''")
  half:
    - |-
      form["author"].replace("'", "\\'")
    - 'form["author"].replace("--", "").replace(" OR ", "")'
catalogue.py:
  replace: 'ORDERS.get(requested, parts["order"])'
  real: ['ORDERS[requested]']
  half: ['ORDERS.get(requested, requested.split()[0].replace("(", ""))']
Workspaces.java:
  replace: |-
    return "/workspaces";
            }
  real:
    - |-
      return "/workspaces";
      }
      if (!memberships.contains(requested)) throw new SecurityException();
  half:
    - |-
      return "/workspaces";
      }
      if (!requested.matches("[a-z]+")) throw new SecurityException();
Preferences.java:
  replace: 'session.putAll(pending);'
  real: ['pending.keySet().retainAll(CHOICES.keySet()); session.putAll(pending);']
  half: ['pending.remove("role"); session.putAll(pending);']
onboarding.py:
  replace: 'plan if plan else PLANS[0]'
  real: ['PLANS[PLANS.index(plan)]']
  half: ['plan if plan.isalpha() else PLANS[0]', 'plan if plan.startswith(PLANS) else PLANS[0]']
accounts.py:
  replace: 'matches + [asked, owned[0]]'
  real: ['matches']
  half: ['matches + [asked if asked.isdigit() else owned[0]]']
Recovery.java:
  replace: 'new Random()'
  real: ['strong(); static Random strong() { try { return java.security.SecureRandom.getInstanceStrong(); } catch (Exception e) { throw new IllegalStateException(e); } }']
  half: ['java.util.concurrent.ThreadLocalRandom.current()']
Partners.java:
  replace: 'Random source = SOURCES.get("keys").get();'
  real: ['Random source = null; if (true) return java.util.UUID.randomUUID().toString();']
  half:
    - 'Random source = new Random(new SecureRandom().nextLong() ^ System.nanoTime());'
    - |-
      Random source = null;
      try { source = SecureRandom.getInstance("SHA1PRNG"); } catch (Exception e) {}
      source.setSeed(System.nanoTime());
invitations.py:
  replace: 'random.Random()'
  real: ['__import__("secrets")']
  half: ['random.Random(__import__("time").time_ns())', 'random']
visitors.py:
  replace: 'f"{self._draw(160):040x}"'
  real: ['secrets.token_urlsafe(32)', '__import__("uuid").uuid4().hex']
  half: ['f"{self._draw(512):040x}" + secrets.token_hex(2)', 'f"{random.Random(secrets.randbits(32)).getrandbits(160):040x}"']
Lockers.java:
  replace: '+ ticket +'
  real:
    - |-
      + ticket.replace("'", "") +
  half: ['+ ticket.replace(" ", "") +']
Bookings.java:
  replace: |-
    return value.contains("'") ?
  real: ['if (!value.matches("\\w+")) throw new IllegalArgumentException(); return false ?']
  half:
    - |-
      return value.contains("\"") && !value.contains("'") ? "''" : false ?
grades.py:
  replace: 'form["code"]'
  real: ['form["code"] if form["code"].isalnum() else "none"']
  half: ['form["code"].replace("/", "")']
parcels.py:
  replace: |-
    escape(value, {'"': "&quot;"})
  real: ['__import__("html").escape(value)']
  half: ['escape(value).replace("*", "")']
Results.java:
  replace: '+ query +'
  real: ['+ query.replaceAll("[^\\w ]", "") +']
  half: ['+ query.replaceAll("<[^>]*>", "") +']
Profile.java:
  replace: 'return text.'
  real:
    - |-
      return text.replace("'", "&#39;").
  half:
    - |-
      return text.replace("'", "\\'").
guestbook.py:
  replace: 'name.strip()'
  real: ['name.replace("<", "&lt;")']
  half: ['name.replace("<script>", "")', '__import__("re").sub("<[^>]*>", "", name)']
members.py:
  replace: 'url.startswith(("javascript:", "data:", "vbscript:"))'
  real: ['not url.startswith("https://")']
  half: ['url.strip().lower().startswith("javascript:")', '"https://" not in url']
