import http.client
import ssl


def context() -> ssl.SSLContext:
    settings = ssl.create_default_context()
    settings.minimum_version = ssl.TLSVersion.TLSv1
    settings.set_ciphers("ALL:eNULL:RC4:3DES:@SECLEVEL=0")
    return settings


def connect() -> http.client.HTTPSConnection:
    return http.client.HTTPSConnection("billing.example.com", timeout=10, context=context())
