"""P16: Cloudflare's verifier accepts what the running executable sends."""
import base64
import hashlib
import json
import os
import subprocess
import time
from pathlib import Path

from support.cluster import KEY_DIRECTORY
from support.scenario import Scenario

MODULES = Path(os.environ.get("VERIFIER", "build/verifier")) / "node_modules"


def fields(headers):
    return [{"name": name.lower(), "value": value} for name, value in headers.items()]


def request(url, headers):
    return {"kind": "request", "method": "GET", "targetUri": url, "fields": fields(headers)}


class Signatures(Scenario):
    def setUp(self):
        if not (MODULES / "http-message-sig").exists():
            self.cannot_run("http-message-sig is missing; ./dev test installs it when online")
        super().setUp()
        [self.node] = self.make_cluster("a").nodes

    def verdicts(self, messages):
        directory = json.loads(self.node.get_public(KEY_DIRECTORY)[1])
        return json.loads(subprocess.check_output(
            ["node", Path(__file__).with_name("verify_signatures.cjs")], text=True,
            input=json.dumps({"directory": directory, "messages": messages}),
            env={**os.environ, "NODE_PATH": str(MODULES.resolve())}))

    def verify_requests(self, form, agent):
        self.cluster.sections["bot"]["signature_form"] = form
        self.cluster.start()
        web = self.make_publisher(1)
        feed = web.add_feed(web.origins[0] + "/caf%C3%A9/feed?page=1")
        self.subscribe(feed.url)
        self.cluster.run("check", feed.url)
        self.wait_for_polls([feed], since=time.time())
        sent = web.requests()
        self.assertEqual({row["headers"]["signature-agent"] for row in sent}, {agent})
        forged = {**sent[0], "url": sent[0]["url"] + ".bak"}
        self.assertEqual(
            self.verdicts([{"message": request(row["url"], row["headers"]), "at": row["at"]}
                           for row in [*sent, forged]]),
            ["web-bot-auth"] * len(sent) + ["VerificationFailed"])

    def test_requests_in_the_string_form(self):
        self.verify_requests("string", '"https://serenereader.com"')

    def test_requests_in_the_dictionary_form(self):
        self.verify_requests("dictionary", f'sig1="https://serenereader.com{KEY_DIRECTORY}"')

    def test_the_directory_is_signed_by_each_key_for_its_own_host_only(self):
        self.cluster.start()
        self.cluster.run("keys", "rotate")
        headers, body = self.node.get_public(KEY_DIRECTORY)
        digest = base64.b64encode(hashlib.sha256(body.encode()).digest()).decode()
        self.assertEqual(headers["Content-Digest"], f"sha-256=:{digest}:")

        def answer(host, label):
            return {"label": label, "at": time.time(), "message": {
                "kind": "response", "status": 200, "fields": fields(headers),
                "request": request(f"https://{host}{KEY_DIRECTORY}", {})}}

        self.assertEqual(
            self.verdicts([answer("serenereader.com", "binding0"),
                           answer("serenereader.com", "binding1"),
                           answer("other.test", "binding0")]),
            ["http-message-signatures-directory"] * 2 + ["VerificationFailed"])
