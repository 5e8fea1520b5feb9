"""Signs JSON Web Tokens with PyJWT, as an issuer that is not ours would."""

import json
import time

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa


class Issuer:
    def __init__(self, algorithm="ES256", key_id="one"):
        is_rsa = algorithm.startswith("RS")
        curve = ec.SECP384R1() if algorithm == "ES384" else ec.SECP256R1()
        self.key = rsa.generate_private_key(65537, 2048) if is_rsa else ec.generate_private_key(curve)
        self.algorithm, self.key_id = algorithm, key_id

    @property
    def jwk(self):
        def encoded(number, size=None):
            return jwt.utils.base64url_encode(number.to_bytes(size or (number.bit_length() + 7) // 8, "big")).decode()

        numbers, bits = self.key.public_key().public_numbers(), self.key.key_size
        if self.algorithm.startswith("RS"):
            return {"kid": self.key_id, "kty": "RSA", "n": encoded(numbers.n), "e": encoded(numbers.e)}
        return {"kid": self.key_id, "kty": "EC", "crv": f"P-{bits}",
                "x": encoded(numbers.x, bits // 8), "y": encoded(numbers.y, bits // 8)}

    def trusted(self, path, **more):
        """Writes the key set there, and returns a `match` for its tokens."""
        path.write_text(json.dumps({"keys": [self.jwk]}))
        return {"token": {"jwksPath": str(path), "issuer": "https://issuer.test", "audience": "srt", **more}}

    def sign(self, **claims):
        """A claim that is None is left out."""
        claims = {"iss": "https://issuer.test", "aud": ["srt"], "sub": "job-1", "exp": int(time.time()) + 600, **claims}
        given = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(given, self.key, self.algorithm, {"kid": self.key_id})


def bearer(token):
    return f"Proxy-Authorization: Bearer {token}"
