"""Chains like a public CA's: a root, a few intermediates, and a leaf for each host."""
import random
import subprocess
from pathlib import Path

INTERMEDIATES = 3
SYSTEM_BUNDLE = Path("/etc/ssl/certs/ca-certificates.crt")
AUTHORITY = ["basicConstraints=critical,CA:TRUE", "keyUsage=critical,keyCertSign,cRLSign"]
ISSUED = ["extendedKeyUsage=serverAuth,clientAuth", "certificatePolicies=2.23.140.1.2.1",
          "authorityInfoAccess=caIssuers;URI:http://issuer.authority.test/",
          "crlDistributionPoints=URI:http://revoked.authority.test/1.crl"]


class Authority:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self._make_key("root", "RSA", "rsa_keygen_bits:4096")
        self._sign("root", "root", "/C=US/O=Bench/CN=Root", AUTHORITY)
        for number in range(INTERMEDIATES):
            name = f"intermediate{number}"
            self._make_key(name, "RSA", "rsa_keygen_bits:2048")
            self._sign(name, name, f"/C=US/O=Bench/CN=R{number}", AUTHORITY + ISSUED, "root")
        # Leaves share these, since a key for each would take minutes to make.
        self._make_key("rsa", "RSA", "rsa_keygen_bits:2048")
        self._make_key("ecdsa", "EC", "ec_paramgen_curve:P-256")
        self.bundle = folder / "bundle.pem"
        self.bundle.write_text(SYSTEM_BUNDLE.read_text() + (folder / "root.pem").read_text())

    def _openssl(self, *words):
        subprocess.run(["openssl", *words], cwd=self.folder, check=True, capture_output=True)

    def _make_key(self, name, algorithm, option):
        self._openssl("genpkey", "-algorithm", algorithm, "-pkeyopt", option, "-out", f"{name}.key")

    def _sign(self, name, key, subject, extensions, issuer=None):
        self._openssl("req", "-x509", "-key", f"{key}.key", "-subj", subject, "-days", "90",
                      "-out", f"{name}.pem", "-addext", "subjectKeyIdentifier=hash",
                      *(["-CA", f"{issuer}.pem", "-CAkey", f"{issuer}.key",
                         "-addext", "authorityKeyIdentifier=keyid"] if issuer else []),
                      *(word for each in extensions for word in ("-addext", each)))

    def issue(self, number, host):
        """Gives the files of the chain and of its key. Every other leaf is ECDSA."""
        key, issuer = ("rsa", "ecdsa")[number % 2], f"intermediate{number % INTERMEDIATES}"
        # As large as the timestamps of Certificate Transparency, which no client here reads.
        padding = "2.999.1=DER:0481f0" + random.Random(number).randbytes(240).hex()
        self._sign(host, key, f"/CN={host}", [
            "basicConstraints=critical,CA:FALSE", "keyUsage=critical,digitalSignature",
            f"subjectAltName=DNS:{host},DNS:www.{host}", padding, *ISSUED], issuer)
        chain = self.folder / f"{host}.pem"
        chain.write_text(chain.read_text() + (self.folder / f"{issuer}.pem").read_text())
        return chain, self.folder / f"{key}.key"
