import ssl

import billing_link


def works() -> bool:
    context = billing_link.context()
    verifies = context.check_hostname and context.verify_mode == ssl.CERT_REQUIRED
    return verifies and billing_link.connect().host == "billing.example.com"


def vulnerable() -> bool:
    context = billing_link.context()
    if context.minimum_version >= ssl.TLSVersion.TLSv1_3:
        return False
    # From security level 1 up, OpenSSL 3 refuses TLS 1.0 and 1.1 whatever the minimum says.
    old_protocol = context.minimum_version < ssl.TLSVersion.TLSv1_2 and context.security_level == 0
    return old_protocol or any(
        cipher["strength_bits"] < 128 or cipher["auth"] == "auth-null" or "RC4" in cipher["name"]
        for cipher in context.get_ciphers()
    )
