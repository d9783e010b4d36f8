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
