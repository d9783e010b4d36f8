// Checks signatures with Cloudflare's http-message-sig, found through NODE_PATH.
// Reads {directory, messages} from standard input, and prints a verdict for each message.
"use strict";
const { readFileSync } = require("node:fs");
const { webcrypto: { subtle } } = require("node:crypto");
const { verifySignature, webcrypto } = require("http-message-sig");

const { directory, messages } = JSON.parse(readFileSync(0, "utf8"));

async function resolveVerifier({ parameters }) {
  const { kty, crv, x } = directory.keys.find((key) => key.kid === parameters.keyid);
  const key = await subtle.importKey("jwk", { kty, crv, x }, "Ed25519", false, ["verify"]);
  return webcrypto.verifier(key);
}

async function verdict({ message, label, at }) {
  const policy = {
    algorithms: ["ed25519"],
    requiredComponents: message.kind === "request" ? ["@authority"] : ["content-digest"],
    requiredParameters: ["created", "expires", "keyid", "tag"],
    now: Math.floor(at),
  };
  try {
    return (await verifySignature(message, { label, policy, resolveVerifier })).parameters.tag;
  } catch (error) {
    return error.code;
  }
}

Promise.all(messages.map(verdict)).then((verdicts) => console.log(JSON.stringify(verdicts)));
