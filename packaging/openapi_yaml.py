"""Turn the OpenAPI document that the build writes as JSON into the YAML that people read."""
import json
import sys

import yaml  # type: ignore[import]

print("# Made from the declarations of the commands by `./dev reference`.")
yaml.safe_dump(json.load(sys.stdin), sys.stdout, default_flow_style=None, sort_keys=False, width=90)
