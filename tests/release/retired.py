"""What a release offered and a later one has given up on purpose."""
import dataclasses
import re


@dataclasses.dataclass(frozen=True)
class Retired:
    version: str  # the first that lacks it
    step: str  # the bold words that open its upgrade step in CHANGELOG.md
    reported_as: str = ""  # a pattern for the tests' whole complaint, if they notice it


RETIRED = [
    Retired("0.2.0", "Stop all the nodes of a cluster together."),
    Retired("0.3.0", "Allow seccomp, or waive the sandbox."),
    Retired("0.3.0", "Back up to a folder that lasts."),
    Retired("0.3.0", "Stop all the nodes of a cluster together."),
    Retired("0.3.0", "Take a private feed's picture from `/v1/icon/bytes`.",
            r".*\(private\)\.etag was .* and is None|private.*\.etag: string"),
    Retired("0.3.0", "Replace the keys of private feeds whose links repeat them.",
            r".*\.recent\[\d+\]\.url was '(http://[^/]+/).*' and is '\1'"),
    Retired("0.3.0", "Build with Clang 19, or GCC 14."),
    Retired("0.3.0", "Expect status 3 from a command that finds no configuration."),
    Retired("0.3.0", "Copy stores and backups as the node's user."),
    Retired("0.3.0", "Expect long fields to be cut."),
    Retired("0.3.0", "Give `app` tokens to programs that read private feeds or `/v1/page`."),
    Retired("0.3.0", "Read a private feed's last events before you unsubscribe it."),
    Retired("0.3.0", "Read events until a page is empty."),
    Retired("0.3.0", "Expect a node with an empty store to wait for its volume."),
    Retired("0.3.0", "Give an import only the GUIDs that a feed may still list."),
    Retired("0.3.0", "Treat four new codes as you did `http_error`."),
    Retired("0.3.0", "Give `run --json` to programs that read its output."),
    Retired("0.3.0", "Use the new names of five kinds of actor.",
            r"serenebot_actor\w* kind=(wish|clerk|door|links|control)"
            r"|(.*actors|\.status 0)\[\]\.role\b.*"),
    Retired("0.3.0", "Read an import's rejections from `feeds`.", r".*\.rejected_lines\b.*"),
]


def without(complaints, release):
    """Leaves out those about what was retired after that release."""
    def numbers(version):
        return [int(part) for part in version.split(".")]

    excuses = [each.reported_as for each in RETIRED if numbers(each.version) > numbers(release)]
    return [complaint for complaint in complaints
            if not any(re.fullmatch(excuse, complaint) for excuse in excuses)]


def upgrade_steps(changelog, version):
    section = changelog.partition(f"\n## {version}\n")[2].partition("\n## ")[0]
    steps = section.partition("\n### Upgrading")[2].partition("\n### ")[0]
    return re.findall(r"^(?:\d+\.|-) \*\*(.+?)\*\*", steps, re.MULTILINE)
