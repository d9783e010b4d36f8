"""A machine or a service manager that takes something away must not make the bot fail quietly."""
import ctypes
import json
import os
import subprocess
import sys

from support.process import PATIENCE
from support.scenario import Scenario

# Runs its arguments as an old container would, with no way to load a filter of their own.
REFUSE_SECCOMP = """
import ctypes, errno, os, sys
seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p
allow, refuse, equals, set_seccomp = 0x7FFF0000, 0x50000 | errno.EPERM, 4, 22
rules = ctypes.c_void_p(seccomp.seccomp_init(ctypes.c_uint32(allow)))
first_argument = (ctypes.c_uint32 * 6)(0, equals, set_seccomp)
for call, conditions in (b"seccomp", 0), (b"prctl", 1):
    number = seccomp.seccomp_syscall_resolve_name(call)
    assert seccomp.seccomp_rule_add_array(rules, refuse, number, conditions, first_argument) == 0
assert seccomp.seccomp_load(rules) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""
WITHOUT_SECCOMP = [sys.executable, "-c", REFUSE_SECCOMP]


class SeccompIsRefused(Scenario):
    def setUp(self):
        super().setUp()
        self.web = self.make_publisher(1)
        self.feed = self.web.add_feed(self.web.origins[0] + "/feed")
        [self.node] = self.make_cluster("a").nodes
        self.cluster.init()

    def attempt(self, *words):
        done = subprocess.run([*WITHOUT_SECCOMP, os.environ["SERENEBOT"], "--json", *words],
                              capture_output=True, text=True, timeout=PATIENCE)
        return done.returncode, json.loads(done.stdout.splitlines()[0])

    def assert_refuses(self, waiver, *words):
        status, answer = self.attempt(*words)
        self.assertEqual(status, 2, answer)
        self.assertRegex(answer["error"]["message"], "refuses the seccomp filter.*" + waiver)

    def test_nothing_is_fetched_or_stored(self):
        for words in ["check", self.feed.url], ["run", "--once", self.feed.url], ["node", "a"]:
            self.assert_refuses('sandbox = "optional"', "--config", self.cluster.config, *words)
        self.assertEqual(self.web.requests(), [])
        self.assertFalse(self.node.data.exists())

    def test_a_setting_lets_a_node_run(self):
        self.cluster.sections["fetch"]["sandbox"] = "optional"
        self.node.command = WITHOUT_SECCOMP + self.node.command
        self.cluster.start()
        self.assertEqual(self.subscribe(self.feed.url)["title"], self.feed.title)
        self.assertIn("parsers_not_confined", self.node.log())

    def test_inspect_needs_a_flag(self):
        file = self.folder / "saved"
        source = ["--url", self.feed.url]
        for kind, text, options in [("feed", self.feed.answer({}).body.decode(), source),
                                    ("page", "<html>", source), ("robots", "", source),
                                    ("opml", "<opml><body/></opml>", [])]:
            file.write_text(text)
            self.assert_refuses("--sandbox-optional", "inspect", kind, file, *options)
            self.assertEqual(self.attempt("inspect", kind, file, *options, "--sandbox-optional"),
                             (0, self.cluster.run("inspect", kind, file, *options)[0]))


class BackupFolders(Scenario):
    """In a mount namespace of its own."""

    def setUp(self):
        new_mounts = 0x00020000
        if ctypes.CDLL(None).unshare(new_mounts) != 0:
            self.cannot_run("only root can make a mount namespace")
        subprocess.run(["mount", "--make-rprivate", "/"], check=True)
        super().setUp()
        self.target = self.folder / "var tmp"
        self.target.mkdir()

    def assert_refused_on(self, mount, reason):
        subprocess.run(["mount", *mount, self.target], check=True)
        self.addCleanup(subprocess.run, ["umount", "--lazy", self.target], check=True)
        self.make_cluster("a").start()
        (self.folder / "link").symlink_to(self.target)
        for folder in self.target, self.folder / "link":
            refused = self.cluster.attempt("backup", folder / "monday")
            self.assertEqual(refused.status, 1, refused)
            self.assertIn(reason, refused.rows[0]["error"]["message"])
        self.assertEqual(list(self.target.iterdir()), [])
        self.cluster.run("backup", self.folder / "var tmp and more")

    def test_the_private_tmp_of_a_service_is_refused(self):
        private = self.folder / "systemd-private-0123-serenebot@a.service-aBcDeF/tmp"
        private.mkdir(parents=True)
        self.assert_refused_on(["--bind", private], "private to this service")

    def test_memory_is_refused(self):
        self.assert_refused_on(["-t", "tmpfs", "tmpfs"], "is in memory")
