#include "net/signing/web_bot_auth.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "util/bytes.hpp"
#include "util/ip_address.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// So that a verifier whose clock is behind does not see a signature from the future.
constexpr Duration backdating = 5s;
constexpr Duration directory_signature_lifetime = 7 * one_day;
constexpr std::size_t nonce_bytes = 64;

std::int64_t whole_seconds(Duration duration) {
  return std::chrono::floor<std::chrono::seconds>(duration).count();
}

std::int64_t unix_seconds(Time time) {
  return whole_seconds(time.time_since_epoch());
}

Url configured_url(const std::string& text) {
  auto url = Url::parse(text);
  if (!url) {
    throw Failure{ErrorCode::bad_config, "cannot name the signature agent: " + url.error().message};
  }
  return std::move(*url);
}

std::string agent_url(const BotSettings& bot) {
  if (!bot.signature_agent.empty()) return bot.signature_agent;
  auto origin = configured_url(bot.url).origin();
  if (bot.signature_form == AgentForm::dictionary) origin += key_directory_path;
  return origin;
}

// RFC 8941 section 4.1.6.
std::string structured_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char character : text) {
    if (character < ' ' || character > '~') {
      throw Failure{ErrorCode::bad_config, "the signature agent must be printable ASCII"};
    }
    if (character == '"' || character == '\\') quoted += '\\';
    quoted += character;
  }
  return quoted + '"';
}

std::string json_web_key(const SigningKey& key, const Ed25519Key& expanded, std::string_view id) {
  const auto expiry =
      key.retires_at ? fmt::format(R"(,"exp":{})", unix_seconds(*key.retires_at)) : std::string{};
  return fmt::format(R"({{"kty":"OKP","crv":"Ed25519","kid":"{}","x":"{}","use":"sig"{}}})", id,
                     to_base64(expanded.public_bytes(), Base64::url), expiry);
}

}  // namespace

RequestSigner::RequestSigner(const BotSettings& bot, KeyRing ring)
    : ring_{std::move(ring)},
      form_{bot.signature_form},
      quoted_agent_{structured_string(agent_url(bot))},
      authority_{configured_url(agent_url(bot)).authority()} {
  if (ring_.keys.empty()) throw Failure{ErrorCode::bad_config, "the key ring holds no key"};
  for (const auto& key : ring_.keys) expanded_.push_back({Ed25519Key{key.seed}, key_id(key)});
}

Headers RequestSigner::sign(const Url& url, Time now, std::string_view method) const {
  const auto& [key, id] = expanded_[&signing_key(ring_, now) - ring_.keys.data()];
  const auto created = now - backdating;
  const auto parameters = fmt::format(
      R"(;created={};keyid="{}";alg="ed25519";expires={};nonce="{}";tag="web-bot-auth")",
      unix_seconds(created), id, unix_seconds(created + signature_lifetime),
      to_base64(random_bytes(nonce_bytes)));

  const bool dictionary = form_ == AgentForm::dictionary;
  const auto* agent = dictionary ? R"("signature-agent";key="sig1")" : R"("signature-agent")";
  auto [input, signature] = sign_message(key, "sig1",
                                         {{R"("@authority")", url.authority()},
                                          {R"("@method")", method},
                                          {R"("@path")", url.path()},
                                          {agent, quoted_agent_}},
                                         parameters);
  return {{"Signature-Agent", dictionary ? "sig1=" + quoted_agent_ : quoted_agent_},
          {"Signature-Input", std::move(input)},
          {"Signature", std::move(signature)}};
}

HttpResponse RequestSigner::directory(Time now) const {
  std::vector<const ExpandedKey*> published;
  std::vector<std::string> listed;
  for (std::size_t index = 0; index < expanded_.size(); ++index) {
    if (ring_.keys[index].retired(now)) continue;
    published.push_back(&expanded_[index]);
    listed.push_back(json_web_key(ring_.keys[index], expanded_[index].key, expanded_[index].id));
  }
  auto body = fmt::format(R"({{"keys":[{}]}})", fmt::join(listed, ","));
  const auto digest = fmt::format("sha-256=:{}:", to_base64(sha256(body)));

  const auto created = now - backdating;
  std::vector<std::string> inputs;
  std::vector<std::string> signatures;
  for (const auto* signer : published) {
    const auto parameters = fmt::format(
        R"(;created={};expires={};keyid="{}";tag="http-message-signatures-directory")",
        unix_seconds(created), unix_seconds(created + directory_signature_lifetime), signer->id);
    auto [input, signature] = sign_message(
        signer->key, fmt::format("binding{}", inputs.size()),
        {{R"("@authority";req)", authority_}, {R"("content-digest")", digest}}, parameters);
    inputs.push_back(std::move(input));
    signatures.push_back(std::move(signature));
  }
  return {
      .status = 200,
      .headers = {{"Content-Type", "application/http-message-signatures-directory+json"},
                  {"Cache-Control", fmt::format("max-age={}", whole_seconds(directory_max_age))},
                  {"Content-Digest", digest},
                  {"Signature-Input", fmt::format("{}", fmt::join(inputs, ", "))},
                  {"Signature", fmt::format("{}", fmt::join(signatures, ", "))}},
      .body = std::move(body)};
}

std::string ip_list(const std::vector<std::string>& addresses, Time now) {
  std::vector<std::string> prefixes;
  for (const auto& text : addresses) {
    const auto address = IpAddress::parse(text);
    if (!address) continue;
    auto prefix = address->is_v4() ? fmt::format(R"({{"ipv4Prefix":"{}/32"}})", address->text())
                                   : fmt::format(R"({{"ipv6Prefix":"{}/128"}})", address->text());
    if (std::ranges::count(prefixes, prefix) == 0) prefixes.push_back(std::move(prefix));
  }
  return fmt::format(R"({{"creationTime":"{}","prefixes":[{}],"synctoken":"{}"}})", to_rfc3339(now),
                     fmt::join(prefixes, ","), ip_list_version(addresses));
}

std::string ip_list_version(std::vector<std::string> addresses) {
  std::ranges::sort(addresses);
  return std::to_string(
      static_cast<std::uint32_t>(stable_hash(fmt::format("{}", fmt::join(addresses, " ")))));
}

}  // namespace serene
