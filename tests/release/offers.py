"""What a binary offers, as sets of sentences. A later one may add sentences, but drop none."""
import functools
import os
import re
import subprocess

import yaml

# These members depend on the load of the moment, so only the OpenAPI file pins them.
FLEETING = {"deepest", "busiest_hosts"}


def in_openapi(file):
    document = yaml.safe_load(file.read_text())

    def resolved(part):
        if "$ref" not in part:
            return part
        return resolved(functools.reduce(dict.get, part["$ref"].split("/")[1:], document))

    def in_schema(schema, at, is_answer=False):
        schema = resolved(schema)
        members = schema.get("properties", {})
        if kind := resolved(members.get("type", {})).get("const"):
            at += f"({kind})"
        types = schema.get("type", [])
        for name in [types] if isinstance(types, str) else types:
            yield f"{at} may be of type {name}"
        for value in [schema["const"]] if "const" in schema else schema.get("enum", []):
            yield f"{at} may be {value}"
        if "default" in schema:
            yield f"{at} is by default {schema['default']}"
        for name in schema.get("required", []) if is_answer else []:
            yield f"{at}.{name} is always there"
        for name, member in members.items():
            yield from in_schema(member, f"{at}.{name}", is_answer)
        if "items" in schema:
            yield from in_schema(schema["items"], at + "[]", is_answer)
        for part in schema.get("allOf", []) + schema.get("oneOf", []) + schema.get("anyOf", []):
            yield from in_schema(part, at, is_answer)

    def in_body(body, at, is_answer=False):
        for media_type, content in resolved(body).get("content", {}).items():
            yield f"{at} {media_type}"
            yield from in_schema(content.get("schema", {}), f"{at} {media_type} ", is_answer)

    def in_operation(operation, route):
        yield f"{route} is called {operation.get('operationId')}"
        for parameter in map(resolved, operation.get("parameters", [])):
            yield from in_schema(parameter["schema"], f"{route} ?{parameter['name']}")
        yield from in_body(operation.get("requestBody", {}), f"{route} takes")
        for status, response in operation["responses"].items():
            yield from in_body(response, f"{route} gives {status}", is_answer=True)

    return {sentence for path, methods in document["paths"].items()
            for method, operation in methods.items()
            for sentence in in_operation(operation, f"{method.upper()} {path}")}


def in_operations(listing, released):
    """Of the answer to GET /v1. Naming all that is required shows up a new requirement. What the
    release required counts as required still, since its callers send it."""
    sent = {(each["method"], each["path"]): each["parameters"] for each in released["operations"]}

    def sentences(method, path, parameters, **_):
        known = [*parameters, *sent.get((method, path), [])]
        required = sorted({each["name"] for each in known if each["required"]})
        yield f"{method} {path} requires {required}"
        yield from (f"{method} {path} takes {each['name']}" for each in parameters)

    return {sentence for each in listing["operations"] for sentence in sentences(**each)}


def in_metrics(text):
    found = set(re.findall(r"^# TYPE (.*)", text, re.MULTILINE))
    for name, labels in re.findall(r"^(\w+)\{(.*)\}", text, re.MULTILINE):
        for label, value in re.findall(r'(\w+)="(.*?)"', labels):
            found.add(f"{name} {label}={value}" if label == "kind" else f"{name} {label}")
    return found


def in_help():
    def terms(*command):
        text = subprocess.check_output([os.environ["SERENEBOT"], *command, "--help"], text=True)
        return re.findall(r"^  (\S+(?: \S+)*)", text, re.MULTILINE)

    def flags(*command):
        return {term.split()[0] for term in terms(*command) if term.startswith("--")}

    commands = [re.match(r"[a-z-]+( [a-z][a-z-]*)*", term)[0] for term in terms() if term[0] != "-"]
    common = flags()
    return {*commands, *common, *(f"{command} {flag}" for command in commands
                                  for flag in flags(*command.split()) - common)}


def in_json(value, at=""):
    """The members of an answer, and the type of each that is not null."""
    if isinstance(value, dict):
        return {sentence for name, member in value.items() if name not in FLEETING
                for sentence in {f"{at}.{name}", *in_json(member, f"{at}.{name}")}}
    if isinstance(value, list):
        return {sentence for each in value for sentence in in_json(each, at + "[]")}
    kind = {bool: "boolean", int: "number", float: "number", str: "string"}.get(type(value))
    return {f"{at}: {kind}"} if kind else set()
