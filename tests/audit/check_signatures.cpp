#include <openssl/evp.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/audit/checks.hpp"

// Verifies as a publisher would: RFC 9421, against a copy of the directory that it may have cached.
namespace audit {
namespace {

using Keys = std::map<std::string, std::string>;  // by thumbprint

const unsigned char* bytes_of(const std::string& text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

// Either alphabet, padded or not.
std::string from_base64(std::string text) {
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  std::erase(text, '=');
  const auto size = text.size() * 3 / 4;
  text.append((4 - text.size() % 4) % 4, '=');
  std::string bytes(text.size(), '\0');
  EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()), bytes_of(text),
                  static_cast<int>(text.size()));
  return bytes.substr(0, size);
}

std::string sha256(const std::string& text) {
  std::string digest(32, '\0');
  EVP_Digest(text.data(), text.size(), reinterpret_cast<unsigned char*>(digest.data()), nullptr,
             EVP_sha256(), nullptr);
  return digest;
}

bool verifies(const std::string& key, const std::string& message, const std::string& signature) {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> public_key{
      EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, bytes_of(key), key.size()),
      EVP_PKEY_free};
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context{EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free};
  return public_key &&
         EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, public_key.get()) == 1 &&
         EVP_DigestVerify(context.get(), bytes_of(signature), signature.size(), bytes_of(message),
                          message.size()) == 1;
}

Keys keys_in(const Directory& directory) {
  Keys keys;
  const auto json = nlohmann::json::parse(directory.body, nullptr, false);
  if (!json.contains("keys")) return keys;
  for (const auto& key : json["keys"]) {
    const auto x = key.value("x", "");
    keys[sha256(R"({"crv":"Ed25519","kty":"OKP","x":")" + x + "\"}")] = from_base64(x);
  }
  return keys;
}

// What lies between the two marks, or from the first to the end.
std::string between(const std::string& text, const std::string& opening, char closing) {
  const auto mark = text.find(opening);
  if (mark == std::string::npos) return {};
  const auto start = mark + opening.size();
  return text.substr(start, text.find(closing, start) - start);
}

std::string component_value(const Hop& hop, const std::string& component) {
  const auto name = between(component, "\"", '"');
  if (name == "@authority") return hop.url.authority;
  if (name == "@method") return hop.request->method;
  if (name == "@path") return hop.url.path;
  if (name == "@target-uri") return hop.request->url;
  const auto value = header(hop.request->headers, name);
  const auto member = between(component, ";key=\"", '"');
  return member.empty() ? value : between(value, member + "=", ',');
}

std::string signature_base(const Hop& hop, const std::string& parameters) {
  std::string base;
  std::istringstream components{between(parameters, "(", ')')};
  for (std::string component; components >> component;) {
    base += component + ": " + component_value(hop, component) + "\n";
  }
  return base + "\"@signature-params\": " + parameters;
}

class Verifier {
 public:
  explicit Verifier(const std::vector<Directory>& directories) : directories_{directories} {
    for (const auto& directory : directories) keys_.push_back(keys_in(directory));
  }

  // "" if there is none.
  std::string fault_in(const Hop& hop, bool do_arithmetic) const {
    const auto& request = *hop.request;
    const auto parameters = between(header(request.headers, "signature-input"), "=", '\n');
    const auto covered = between(parameters, "(", ')');
    if (between(parameters, ";tag=\"", '"') != "web-bot-auth") return "no Web Bot Auth signature";
    if (covered.find("\"@authority\"") == std::string::npos ||
        covered.find("\"signature-agent\"") == std::string::npos ||
        !request.headers.contains("signature-agent")) {
      return "the signature does not cover the authority and Signature-Agent";
    }
    const auto time = [&](const char* name) {
      return std::strtod(between(parameters, name, ';').c_str(), nullptr);
    };
    if (request.at < time(";created=") || hop.decided > time(";expires=")) {
      return "the signature is not valid at this time";
    }
    const auto* key = published(from_base64(between(parameters, ";keyid=\"", '"')), request.at);
    if (key == nullptr) return "the key is missing from a directory that may still be cached";
    const auto signature = from_base64(between(header(request.headers, "signature"), "=:", ':'));
    if (do_arithmetic && !verifies(*key, signature_base(hop, parameters), signature)) {
      return "the signature does not verify";
    }
    return {};
  }

 private:
  // The key, if it is in the latest directory and in every earlier one that has not expired.
  const std::string* published(const std::string& thumbprint, Seconds at) const {
    if (directories_.empty()) return nullptr;
    const auto next = std::ranges::upper_bound(directories_, at, {}, &Directory::at);
    const auto latest = std::max<std::ptrdiff_t>(next - directories_.begin() - 1, 0);
    for (auto index = latest; index >= 0; --index) {
      const auto& directory = directories_[index];
      if (index != latest && directory.at + directory.max_age < at) break;
      if (!keys_[index].contains(thumbprint)) return nullptr;
    }
    return &keys_[latest].at(thumbprint);
  }

  const std::vector<Directory>& directories_;
  std::vector<Keys> keys_;
};

}  // namespace

void check_signatures(const Evidence& evidence, Findings& findings) {
  const Verifier verifier{evidence.log.directories};
  std::size_t index = 0;
  for (const auto& hop : evidence.hops) {
    const bool sampled = index++ % std::max<std::size_t>(evidence.setup.verify_every, 1) == 0;
    const auto fault = verifier.fault_in(hop, sampled);
    if (!fault.empty()) {
      findings.broken("P16", *hop.request, fault);
    } else if (sampled) {
      findings.count("signatures verified");
    }
  }
}

}  // namespace audit
