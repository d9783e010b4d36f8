"""Holds a running node's answers to docs/openapi.yaml."""
import fnmatch

import jsonschema
import yaml

from harness import ROOT

DOCUMENT = yaml.safe_load((ROOT / "docs/openapi.yaml").read_text())
OPERATIONS = {(method.upper(), path): operation
              for path, methods in DOCUMENT["paths"].items()
              for method, operation in methods.items()}


def strict(part):
    """With references followed, and objects closed so that an undocumented member fails."""
    if isinstance(part, list):
        return [strict(each) for each in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        _, _, kind, name = part["$ref"].split("/")
        return strict(DOCUMENT["components"][kind][name])
    part = {key: strict(value) for key, value in part.items()}
    if part.get("type") == "object":
        part["additionalProperties"] = False
    return part


def parameters_of(method, path):
    """Each argument's name, and whether it is required."""
    operation = strict(OPERATIONS[method, path])
    found = {each["name"]: each.get("required", False) for each in operation.get("parameters", [])}
    if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
        found |= {name: name in body["schema"]["required"] for name in body["schema"]["properties"]}
    return found


def check(method, path, answer):
    responses = strict(OPERATIONS[method, path]["responses"])
    content = responses.get(str(answer.status), responses["default"])["content"]
    media_type = answer.headers.get_content_type()
    [described] = [content[each] for each in content if fnmatch.fnmatch(media_type, each)]
    jsonschema.Draft202012Validator(described.get("schema", {})).validate(answer.body)
