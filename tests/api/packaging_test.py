"""What `cmake --install` and the Debian package hold, tried in temporary folders."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, SERENEBOT, site

BUILD = Path(SERENEBOT).parent


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.prefix = cls.folder / "prefix"
        cls.program = cls.prefix / "bin/serenebot"
        output("cmake", "--install", BUILD, "--prefix", cls.prefix)

    def test_it_does_the_main_job_from_any_folder(self):
        with site() as origin:
            events = output(self.program, "run", "--once", "--allow-network", "127.0.0.1",
                            origin + "/feed.xml", cwd=self.folder)
        self.assertIn("Second", events)

    def test_the_changelog_is_installed_and_starts_with_this_version(self):
        changelog = (self.prefix / "share/doc/serenebot/CHANGELOG.md").read_text()
        self.assertEqual(re.search(r"^## (.*)", changelog, re.MULTILINE)[1],
                         output(self.program, "--version").split()[-1])

    def test_the_manual_ends_with_the_table_of_settings(self):
        manual = (ROOT / "docs/configuration.md").read_text()
        self.assertEqual(manual[manual.index("\n## [") + 1:], (BUILD / "settings.md").read_text(),
                         "run ./dev reference")

    def test_cmake_names_every_library_that_is_missing(self):
        cache = (BUILD / "CMakeCache.txt").read_text()
        compiler = re.search(r"^CMAKE_CXX_COMPILER:\w+=(.*)", cache, re.MULTILINE)[1]
        done = subprocess.run(
            ["cmake", "-S", ROOT, "-B", self.folder / "build", "-G", "Ninja",
             "-DCMAKE_DISABLE_FIND_PACKAGE_EXPAT=ON"], capture_output=True, text=True,
            env=os.environ | {"CXX": compiler, "PKG_CONFIG_LIBDIR": str(self.folder)})
        self.assertNotEqual(done.returncode, 0)
        self.assertRegex(done.stderr, r"(?s)EXPAT \(libexpat1-dev\).*libpsl \(libpsl-dev\)")

    def test_the_example_configuration_is_valid(self):
        example = (self.prefix / "share/serenebot/cluster.conf").read_text()
        (self.folder / "example.conf").write_text(example.replace("/var/lib/serenebot/", ""))
        self.assertIn("node-a.pem", output(self.program, "--config", self.folder / "example.conf",
                                           "init"))

    def test_the_manual_page_renders_cleanly_and_has_every_command(self):
        page = subprocess.run(
            ["man", "--warnings", "--local-file", self.prefix / "share/man/man1/serenebot.1.gz"],
            capture_output=True, text=True, env=os.environ | {"MANWIDTH": "200", "LC_ALL": "C"})
        self.assertEqual(page.stderr, "")
        summaries = re.findall(r"^  \w.*  (\S.*)", output(self.program, "--help"), re.MULTILINE)
        self.assertGreater(len(summaries), 30)
        for summary in summaries:
            self.assertIn(summary, page.stdout)

    def test_completion(self):
        script = self.prefix / "share/bash-completion/completions/serenebot"
        output("shellcheck", script)
        driver = ('compopt() { echo files; }; source "$0"; COMP_WORDS=(serenebot "$@"); '
                  'COMP_CWORD=$#; _serenebot; echo "${COMPREPLY[@]}"')
        for typed, offered in [
            ("fee", "feed feeds"),
            ("--config x consumers ", "remove seek"),
            ("--node feeds ins", "inspect"),
            ("feeds --status ", "active backoff disallowed gone"),
            ("feeds --status = g", "gone"),
            ("pause a.example --f", "--for"),
            ("stats --j", "--json"),
            ("import ", "files"),
            ("inspect feed ", "files"),
            ("--config ", "files"),
        ]:
            words = output("bash", "-c", driver, script, *typed.split(" "))
            self.assertEqual(words.strip(), offered, typed)

    def test_the_package_names_its_libraries_and_has_a_hardened_unit(self):
        output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder / "package")
        [package] = (self.folder / "package").glob("*.deb")
        self.assertRegex(output("dpkg-deb", "--field", package, "Depends"),
                         "ca-certificates.*libcaf.*librocksdb")
        output("dpkg-deb", "--extract", package, self.folder / "root")
        unit = self.folder / "root/lib/systemd/system/serenebot@.service"
        unit.write_text(unit.read_text().replace("/usr/bin/", f"{self.folder}/root/usr/bin/"))
        instance = unit.rename(unit.with_name("serenebot@a.service"))
        verdict = subprocess.run(["systemd-analyze", "verify", "--man=no", instance],
                                 capture_output=True, text=True)
        self.assertEqual(verdict.returncode, 0, verdict.stderr)
        self.assertNotIn("serenebot", verdict.stderr)
        output("systemd-analyze", "security", "--offline=yes", "--threshold=20", instance)

    def test_the_alerts_fire_when_they_should(self):
        output("promtool", "check", "rules", ROOT / "packaging/alerts.yml")
        output("promtool", "test", "rules", ROOT / "tests/api/alerts_test.yml")


if __name__ == "__main__":
    unittest.main()
