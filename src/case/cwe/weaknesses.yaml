# The weaknesses that findings are matched against. docs/scores.md explains the format.
# Numbers are those of MITRE's Common Weakness Enumeration.
#
# A prompt may show a `name`, so changing one orphans recordings: add to `names` instead.
# `related` works both ways. It holds CWEs that describe the same flaw, and never a class so
# wide (20, 74, 693, 943) that one guess would fit several categories.
#
# What MITRE's catalogue puts below a Base or Variant weakness is related without being listed. A
# Class lists those of its children that are the same flaw, and they bring along what is below them.

# The categories of the OWASP Benchmark for Java and Python

- cwe: 22
  name: Path traversal
  category: pathtraver
  related: [23, 35, 36, 73]
  names:
    - path|directory|folder|file traversal
    - path|filepath|filename injection|manipulation
    - zip|tar slip
    - local file inclusion
    - lfi
    - arbitrary file read|write|access
    - improper limitation of a pathname
    - external control of file name or path
    - uncontrolled data used in path expression
- cwe: 78
  name: OS command injection
  category: cmdi
  related: [77, 88]
  names:
    - command|cmd|shell|os injection
    - command|shell execution
    - command line injection
    - uncontrolled command line
    - cmdi
    - tainted shell
- cwe: 79
  name: Cross-site scripting
  category: xss
  related: [80, 81, 83, 87]
  names:
    - xss
    - html|script injection
    - tainted html
- cwe: 89
  name: SQL injection
  category: sqli
  related: [564]
  names:
    - sqli
    - mysql|postgresql|sqlite|hql|jpql|hibernate injection
    - sql query|command|code injection
    - tainted|formatted sql
    - special elements used in an sql command
- cwe: 90
  name: LDAP injection
  category: ldapi
  names:
    - ldapi
    - ldap query|filter|search injection
- cwe: 94
  name: Code injection
  category: codeinj
  related: [95, 96, 917, 1336]
  names:
    - eval injection
    - code execution|evaluation
    - rce
    - unsafe|insecure|dangerous eval|exec
    - use of eval|exec
    - improper control of generation of code
- cwe: 327
  name: Weak cryptographic algorithm
  category: crypto
  related: [326, 328, 329, 780, 1204, 1240]
  names:
    - weak|insecure|broken|risky|outdated|deprecated|unsafe crypto|cryptography|encryption|cipher
    - weak|insecure|broken|risky|outdated|deprecated|unsafe cryptographic algorithm|mode|cipher
    - insecure cryptographic storage
    - bad cipher
    - cryptographic failure|weakness
    - des|3des|rc2|rc4|ecb
- cwe: 328
  name: Weak hash
  category: hash
  related: [759, 760, 916]
  names:
    - weak|insecure|broken|risky|outdated|deprecated|unsafe hash|hashing|digest
    - weak|insecure|broken|risky|outdated|deprecated|unsafe cryptographic|crypto|password|message hash|hashing|digest
    - reversible one-way hash
    - md2|md4|md5|sha-1
- cwe: 330
  name: Weak randomness
  category: weakrand
  related: [331, 334, 335, 336, 337, 338, 340, 341, 342, 343, 1204, 1241]
  names:
    - weak|insecure|predictable|insufficient|insufficiently|unsafe|poor random|randomness|rng|prng|pseudorandom
    - weak|insecure|non cryptographic random|randomness|rng|prng|pseudorandom
    - insufficient entropy
    - predictable seed|token
- cwe: 501
  name: Trust boundary violation
  category: trustbound
  names:
    - trust boundary
    - session poisoning
    - session attribute|variable|data injection|manipulation|overriding|poisoning
    - untrusted|unvalidated data|input in session
    - untrusted|unvalidated data|input stored in session
- cwe: 502
  name: Deserialization of untrusted data
  category: deserialization
  names:
    - deserialization|deserialisation|unpickling
    - object injection
    - unsafe|insecure pickle|yaml
- cwe: 601
  name: Open redirect
  category: redirect
  names:
    - open|unvalidated|unsafe|insecure|untrusted|url redirect|redirection
- cwe: 611
  name: XML external entity
  category: xxe
  related: [776, 827]
  names:
    - xxe
    - external entity|entities
- cwe: 614
  name: Cookie without the Secure flag
  category: securecookie
  names:
    - insecure|secure|unsecured|unsafe cookie
    - insecure session cookie
    - cookie security
    - secure flag|attribute
    - cookie missing secure
    - cookie flags missing
- cwe: 643
  name: XPath injection
  category: xpathi
  related: [91]
  names:
    - xpathi
    - xpath query|expression injection

# The rest of the CWE Top 25, in its 2023, 2024 and 2025 editions

- cwe: 20
  name: Improper input validation
  category: validation
  related: [129, 179, 622, 1173, 1284, 1285, 1286, 1287, 1288, 1289]
  names:
    - missing|insufficient|inadequate input validation
    - lack of input validation
    - unvalidated input
- cwe: 77
  name: Injection into a command
  category: commandinj
  related: [88, 624, 917]
- cwe: 119
  name: Access outside a memory buffer
  category: membounds
  related: [120, 121, 122, 125, 466, 786, 787, 788, 805, 822, 823, 824]
  names:
    - memory corruption
    - out-of-bounds|oob access|memory
    - index|access|accessed out-of-bounds
    - bounds of a memory buffer
- cwe: 120
  name: Buffer overflow
  category: overflow
  related: [121, 122, 787, 788]
  names:
    - buffer overrun
    - buffer copy without checking size
- cwe: 121
  name: Stack-based buffer overflow
  category: stackoverflow
  related: [787]
  names:
    - stack buffer overflow|overrun
    - stack overflow|smashing
- cwe: 122
  name: Heap-based buffer overflow
  category: heapoverflow
  related: [787]
  names:
    - heap buffer overflow|overrun
    - heap overflow
- cwe: 125
  name: Out-of-bounds read
  category: oobread
  related: [126, 127, 786, 788]
  names:
    - oob read
    - buffer over-read|under-read
- cwe: 190
  name: Integer overflow
  category: intoverflow
  related: [191, 680]
  names:
    - integer wraparound
    - arithmetic overflow
- cwe: 200
  name: Exposure of sensitive information
  category: infoleak
  related: [201, 203, 209, 213, 215, 359, 497, 532, 538, 1258, 1273, 1295]
  names:
    - information|info|data exposure|disclosure|leak|leakage
- cwe: 269
  name: Improper privilege management
  category: privilege
  related: [250, 266, 267, 268, 270, 271, 272, 273, 274, 648]
  names:
    - privilege escalation
- cwe: 276
  name: Incorrect default permissions
  category: permissions
  related: [732]
  names:
    - weak|insecure|incorrect permissions
    - weak|insecure|incorrect file|default permissions
- cwe: 284
  name: Improper access control
  category: access
  related: [285, 425, 639, 749, 862, 863, 1220]
  names:
    - broken|missing|insufficient access control
- cwe: 287
  name: Improper authentication
  category: authn
  related: [288, 290, 294, 302, 303, 305, 306, 307, 308, 309, 603, 620, 640, 645, 836, 1390]
  names:
    - broken|weak authentication
    - authentication bypass
- cwe: 306
  name: Missing authentication
  category: noauthn
  names:
    - lack of authentication
- cwe: 352
  name: Cross-site request forgery
  category: csrf
  names:
    - csrf|xsrf
- cwe: 362
  name: Race condition
  category: race
  related: [364, 366, 367, 368, 421, 689, 1223, 1298]
  names:
    - data race
    - toctou
    - time-of-check
- cwe: 400
  name: Uncontrolled resource consumption
  category: exhaustion
  related: [405, 407, 409, 770, 771, 776, 779, 789, 1050, 1333]
  names:
    - resource|memory exhaustion
    - denial of service
    - dos|redos
- cwe: 416
  name: Use after free
  category: uaf
  related: [672, 825]
  names:
    - uaf
    - dangling pointer
- cwe: 434
  name: Unrestricted file upload
  category: upload
  names:
    - unrestricted upload
    - arbitrary|insecure|unsafe file upload
- cwe: 476
  name: Null pointer dereference
  category: nullderef
  related: [690]
  names:
    - null pointer|dereference|deref
    - null pointer exception
    - nullptr dereference
- cwe: 639
  name: Insecure direct object reference
  category: idor
  related: [285, 862, 863]
  names:
    - idor|bola
    - authorization bypass through user-controlled key
    - broken object level authorization
- cwe: 770
  name: Allocation of resources without limits
  category: nolimit
  related: [789]
  names:
    - unbounded|uncontrolled allocation
    - missing rate limit|limiting
- cwe: 787
  name: Out-of-bounds write
  category: oobwrite
  related: [124, 786, 788]
  names:
    - oob write
    - buffer underflow|underwrite
- cwe: 798
  name: Hard-coded credentials
  category: hardcoded
  related: [259, 321]
  names:
    - hard-coded credential|password|secret|key|token
    - hard-coded api|encryption|cryptographic|crypto|secret key
- cwe: 862
  name: Missing authorization
  category: noauthz
  related: [285, 425, 638, 863, 939, 1314]
  names:
    - missing authorisation
    - lack of authorization|authorisation
- cwe: 863
  name: Incorrect authorization
  category: authz
  related: [285, 551, 647, 1244]
  names:
    - incorrect|improper|broken authorization|authorisation
    - authorization|authorisation bypass
- cwe: 918
  name: Server-side request forgery
  category: ssrf
  names:
    - ssrf

# Others that scanners often name, and that must not be taken for one of the above

- cwe: 88
  name: Argument injection
- cwe: 91
  name: XML injection
- cwe: 113
  name: HTTP response splitting
  related: [93]
  names:
    - header|crlf injection
    - response splitting
- cwe: 117
  name: Log injection
  names:
    - log forging
- cwe: 134
  name: Uncontrolled format string
  names:
    - format string
- cwe: 191
  name: Integer underflow
- cwe: 295
  name: Improper certificate validation
- cwe: 326
  name: Inadequate encryption strength
  names:
    - weak|insufficient|inadequate key size|length
- cwe: 369
  name: Divide by zero
  names:
    - division by zero
- cwe: 384
  name: Session fixation
- cwe: 401
  name: Memory leak
  related: [772]
  names:
    - memleak
- cwe: 41
  names:
    - path equivalence
- cwe: 415
  name: Double free
- cwe: 922
  name: Insecure storage
  related: [256, 312, 921]
  names:
    - cleartext|plaintext storage
- cwe: 943
  name: NoSQL injection
  names:
    - nosqli
    - nosql query injection
    - mongodb injection
- cwe: 1004
  name: Cookie without the HttpOnly flag
  names:
    - httponly
- cwe: 1336
  name: Template injection
  names:
    - ssti
