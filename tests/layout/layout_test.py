"""Dependencies run one way: a folder includes only itself and those before it."""
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ACTORS = ("runtime servers host robots signer images websub feed subscriptions jobs replication "
          "cluster commands node").split()
ORDER = ["util", "model", "config", "formats", "sandbox", "net", "storage", "polling", "messages",
         *(f"actors/{folder}" for folder in ACTORS), "web", "cli"]


def layer_of(path):
    """Fails for a folder that has no place in the order."""
    [index] = [index for index, folder in enumerate(ORDER) if path.startswith(folder + "/")]
    return index


class Layout(unittest.TestCase):
    def test_no_file_includes_one_from_a_later_folder(self):
        includes = [(str(source.relative_to(ROOT)), included)
                    for top in {folder.split("/")[0] for folder in ORDER}
                    for source in (ROOT / top).rglob("*.[ch]pp")
                    for included in re.findall(r'#include "(.*/.*)"', source.read_text())]
        self.assertTrue(includes)
        self.assertEqual([(source, included) for source, included in includes
                          if layer_of(included) > layer_of(source)], [])


if __name__ == "__main__":
    unittest.main()
