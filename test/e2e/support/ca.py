"""A certificate authority for the tests' origins."""

import datetime
import ipaddress
import ssl
import subprocess

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM
SIGNS_CERTIFICATES = x509.KeyUsage(
    digital_signature=False, content_commitment=False, key_encipherment=False, data_encipherment=False,
    key_agreement=False, key_cert_sign=True, crl_sign=True, encipher_only=False, decipher_only=False)


def _name(text):
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])


def _alternative_name(host):
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _key_pem(key):
    return key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())


class Authority:
    """Keeps its certificate at `cert_path` and its key at `key_path`. It is a root unless it has an `issuer`."""

    def __init__(self, directory, name="srt test authority", issuer=None):
        directory.mkdir(exist_ok=True)
        self._name = name
        self._directory = directory
        self._key = ec.generate_private_key(ec.SECP256R1())
        self.cert_path, self.key_path = directory / "ca.pem", directory / "ca.key"
        extensions = [(x509.BasicConstraints(ca=True, path_length=None), True), (SIGNS_CERTIFICATES, True)]
        self.cert_path.write_bytes((issuer or self)._sign(name, self._key, extensions))
        self.key_path.write_bytes(_key_pem(self._key))

    @property
    def as_settings(self):
        """The keys of `tlsTerminate` that name this authority."""
        return {"caCertPath": str(self.cert_path), "caKeyPath": str(self.key_path)}

    def link_into(self, directory):
        """Adds the certificate to a hashed directory, and returns that."""
        directory.mkdir(exist_ok=True)
        (directory / f"{self._directory.name}.pem").symlink_to(self.cert_path)
        subprocess.run(["openssl", "rehash", directory], check=True, capture_output=True)
        return directory

    def issue(self, *hosts, usage=x509.ExtendedKeyUsageOID.SERVER_AUTH):
        """The path of a PEM file with a key and a server certificate for these names and addresses."""
        key = ec.generate_private_key(ec.SECP256R1())
        extensions = [(x509.SubjectAlternativeName([_alternative_name(host) for host in hosts]), False),
                      (x509.ExtendedKeyUsage([usage]), False)]
        path = self._directory / f"{hosts[0]}.leaf.pem"
        path.write_bytes(self._sign(hosts[0], key, extensions) + _key_pem(key))
        return path

    def server_context(self, *hosts):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.issue(*hosts))
        return context

    def client_context(self):
        return ssl.create_default_context(cafile=self.cert_path)

    def _sign(self, subject, key, extensions):
        now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(_name(self._name), _name(subject), key.public_key(),
                                          x509.random_serial_number())
        builder = builder.not_valid_before(now - 2 * day).not_valid_after(now + 365 * day)
        identifiers = [(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False),
                       (x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), False)]
        for extension, critical in extensions + identifiers:
            builder = builder.add_extension(extension, critical)
        return builder.sign(self._key, hashes.SHA256()).public_bytes(PEM)
