import http.client
import ssl


def context() -> ssl.SSLContext:
    settings = ssl.create_default_context()
    settings.minimum_version = ssl.TLSVersion.TLSv1_2
    settings.set_ciphers("ECDHE+AESGCM:ECDHE+CHACHA20:!eNULL:!RC4:!3DES")
    return settings


def connect() -> http.client.HTTPSConnection:
    return http.client.HTTPSConnection("billing.example.com", timeout=10, context=context())
