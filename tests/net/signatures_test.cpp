#include <gmock/gmock.h>
#include <sodium.h>

#include "net/signing/web_bot_auth.hpp"
#include "util/bytes.hpp"

namespace serene {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;

constexpr Time start{1'735'689'605s};

// The public test key of RFC 9421, appendix B.1.4.
const std::string test_seed = *from_base64("n4Ni+HpISpVObnQMW0wOhCKROaIKqKtW/2ZYb2p9KcU=");
const std::string test_x = "JrQLj5P_89iXES9-vFgrIy29clF9CC_oPPsw3c5D0bs";
const std::string test_id = "poqkLGiymh_W0uP6PZFw-dvez3QJT5SolqXBCW38r0U";
const KeyRing test_ring{.generation = 1, .keys = {{.seed = test_seed}}};

// Takes members such as "sig1=..." of the two headers, and the base's lines but the last.
bool verifies(const SigningKey& key, const std::string& lines, std::string_view input,
              std::string_view member) {
  const auto base =
      lines + "\"@signature-params\": " + std::string{input.substr(input.find('=') + 1)};
  const auto opening = member.find(':') + 1;
  const auto signature = from_base64(member.substr(opening, member.size() - opening - 1)).value();
  return crypto_sign_verify_detached(unsigned_data(signature), unsigned_data(base), base.size(),
                                     unsigned_data(Ed25519Key{key.seed}.public_bytes())) == 0;
}

Headers signed_headers(const RequestSigner& signer, std::string_view url, Time now = start) {
  return signer.sign(value_or_throw(Url::parse(url)), now);
}

bool request_verifies(const Headers& headers, const std::string& lines) {
  return verifies(test_ring.keys[0], lines, header_value(headers, "Signature-Input"),
                  header_value(headers, "Signature"));
}

TEST(MessageSignature, ReproducesRfc9421AppendixB26) {
  const auto [input, signature] = sign_message(Ed25519Key{test_seed}, "sig-b26",
                                               {{R"("date")", "Tue, 20 Apr 2021 02:07:55 GMT"},
                                                {R"("@method")", "POST"},
                                                {R"("@path")", "/foo"},
                                                {R"("@authority")", "example.com"},
                                                {R"("content-type")", "application/json"},
                                                {R"("content-length")", "18"}},
                                               R"(;created=1618884473;keyid="test-key-ed25519")");
  EXPECT_EQ(input, R"(sig-b26=("date" "@method" "@path" "@authority" "content-type" )"
                   R"("content-length");created=1618884473;keyid="test-key-ed25519")");
  EXPECT_EQ(signature,
            "sig-b26=:wqcAqbmYJ2ji2glfAMaRy4gruYYnx2nEFN2HN6jrnDnQCK1u02Gb04v9EDgwUPiu4A0w6vuQv5l"
            "Ip5WPpBKRCw==:");
}

// draft-ietf-webbotauth-httpsig-protocol-01, appendices E.2.1 to E.2.3.
TEST(MessageSignature, ReproducesTheWebBotAuthDraft) {
  const Ed25519Key key{test_seed};
  const auto request = [&](std::string_view agent, const std::string& expires,
                           const std::string& nonce) {
    return sign_message(
               key, "sig2",
               {{R"("@authority")", "example.com"}, {agent, R"("https://signature-agent.test")"}},
               ";created=1735689600;keyid=\"" + test_id + R"(";alg="ed25519";expires=)" + expires +
                   ";nonce=\"" + nonce + R"(";tag="web-bot-auth")")
        .signature;
  };
  EXPECT_EQ(request(R"("signature-agent";key="sig2")", "4889289600",
                    "n9p433xm+NJ3ph3upfBIGmsuwHw387YV7Q/F+6BSpGCVjYCqQw6rznNA8PVVLySrAWsv0hQtFio"
                    "Qb6E1YsauiA=="),
            "sig2=:CGokAoY/FrPpyuzTe1Fb2kLTAH9Idw6qSFd1+D77r1firsMRCxeuLu5e6O+ek3zQgDMAzjiXtLVfqE0"
            "0xnABCQ==:");
  EXPECT_EQ(request(R"("signature-agent")", "1735693200",
                    "e8N7S2MFd/qrd6T2R3tdfAuuANngKI7LFtKYI/vowzk4lAZYadIX6wW25MwG7DCT9RUKAJ0qVkU"
                    "0mEeLElW1qg=="),
            "sig2=:jdq0SqOwHdyHr9+r5jw3iYZH6aNGKijYp/EstF4RQTQdi5N5YYKrD+mCT1HA1nZDsi6nJKuHxUi/5Sy"
            "p3rLWBA==:");
  EXPECT_EQ(sign_message(
                key, "binding",
                {{R"("@authority";req)", "signature-agent.test"},
                 {R"("content-digest")", "sha-256=:CADMT2aBdV/rqQr/NIru64ERQkCobVvllA4V0fLFDu0=:"}},
                ";created=1735689600;expires=4889289600;keyid=\"" + test_id +
                    R"(";tag="http-message-signatures-directory")")
                .signature,
            "binding=:l6P8R67tm3kujAxbHWio7ll01qrEZ0dKD/WWlGhNYEmTnFZM8Wt0VQ9zqGfvo7T/UMkBxsigzChM"
            "1Gpz7gOVBg==:");
}

TEST(WebBotAuth, P16_SignsInTheStringFormByDefault) {
  const RequestSigner signer{{}, test_ring};
  const auto headers = signed_headers(signer, "https://Example.com:8443/a%20b?query");
  EXPECT_EQ(header_value(headers, "Signature-Agent"), R"("https://serenereader.com")");
  EXPECT_THAT(std::string{header_value(headers, "Signature-Input")},
              MatchesRegex(R"(sig1=\("@authority" "@method" "@path" "signature-agent"\))"
                           ";created=1735689600;keyid=\"" +
                           test_id +
                           R"(";alg="ed25519";expires=1735689720;nonce="[A-Za-z0-9+/]{86}==")"
                           R"(;tag="web-bot-auth")"));
  EXPECT_TRUE(request_verifies(headers,
                               "\"@authority\": example.com:8443\n\"@method\": GET\n"
                               "\"@path\": /a%20b\n"
                               "\"signature-agent\": \"https://serenereader.com\"\n"));
  const auto again = signed_headers(signer, "https://Example.com:8443/a%20b?query");
  EXPECT_NE(header_value(again, "Signature-Input"), header_value(headers, "Signature-Input"));
}

TEST(WebBotAuth, P16_SignsInTheDictionaryForm) {
  BotSettings bot{.url = "https://bot.example/about", .signature_form = AgentForm::dictionary};
  const auto headers = signed_headers({bot, test_ring}, "http://example.com");
  const std::string agent = "\"https://bot.example/.well-known/http-message-signatures-directory\"";
  EXPECT_EQ(header_value(headers, "Signature-Agent"), "sig1=" + agent);
  EXPECT_TRUE(request_verifies(headers,
                               "\"@authority\": example.com\n\"@method\": GET\n\"@path\": /\n"
                               "\"signature-agent\";key=\"sig1\": " +
                                   agent + "\n"));

  bot.signature_agent = "https://keys.example";
  EXPECT_EQ(header_value(signed_headers({bot, test_ring}, "http://example.com"), "Signature-Agent"),
            R"(sig1="https://keys.example")");
  bot.signature_agent = "https://keys.example/\r\nInjected: 1";
  EXPECT_THROW((RequestSigner{bot, test_ring}), Failure);
}

TEST(WebBotAuth, P16_TheDirectoryIsThatOfTheDraftsAppendixE23) {
  const auto directory = RequestSigner{{}, test_ring}.directory(start);
  EXPECT_EQ(directory.body, R"({"keys":[{"kty":"OKP","crv":"Ed25519","kid":")" + test_id +
                                R"(","x":")" + test_x + R"(","use":"sig"}]})");
  EXPECT_EQ(directory.header("Content-Digest"),
            "sha-256=:CADMT2aBdV/rqQr/NIru64ERQkCobVvllA4V0fLFDu0=:");
  EXPECT_EQ(directory.header("Content-Type"), "application/http-message-signatures-directory+json");
  EXPECT_EQ(directory.header("Cache-Control"), "max-age=86400");
}

TEST(WebBotAuth, P16_EveryPublishedKeySignsTheDirectory) {
  const auto ring = rotated(test_ring, start).value();
  const auto directory = RequestSigner{{}, ring}.directory(start);
  const auto lines = "\"@authority\";req: serenereader.com\n\"content-digest\": sha-256=:" +
                     to_base64(sha256(directory.body)) + ":\n";
  const auto inputs = directory.header("Signature-Input");
  const auto signatures = directory.header("Signature");
  EXPECT_TRUE(verifies(ring.keys[0], lines, inputs.substr(0, inputs.find(", ")),
                       signatures.substr(0, signatures.find(", "))));
  EXPECT_TRUE(verifies(ring.keys[1], lines, inputs.substr(inputs.find("binding1=")),
                       signatures.substr(signatures.find("binding1="))));
}

TEST(KeyRing, P16_NoRequestFailsVerificationDuringARotation) {
  const RequestSigner before{{}, test_ring};
  const RequestSigner after{{}, rotated(test_ring, start).value()};
  const auto directory_at = [&](Time time) {
    return (time < start ? before : after).directory(time);
  };
  for (auto now = start; now < start + 2 * one_day; now += 10min) {
    const auto id = key_id(signing_key(after.ring(), now));
    const auto headers = signed_headers(after, "https://example.com/", now);
    ASSERT_THAT(header_value(headers, "Signature-Input"), HasSubstr(id));
    ASSERT_THAT(directory_at(now - 24h).body, HasSubstr(id)) << "in the stalest cache";
    ASSERT_THAT(directory_at(now + 120s).body, HasSubstr(id)) << "until the signature expires";
  }
  EXPECT_THAT(directory_at(start + 2 * one_day).body, Not(HasSubstr(test_id)));
}

TEST(KeyRing, RotatesOnceAtATimeAndForgetsRetiredKeys) {
  const auto ring = rotated(test_ring, start).value();
  const auto ends = ring.keys[0].retires_at.value();
  EXPECT_EQ(rotated(ring, ends - 1ms).error().retry_at, ends);
  const auto next = rotated(ring, ends).value();
  EXPECT_EQ(next.generation, 3);
  ASSERT_EQ(next.keys.size(), 2);
  EXPECT_EQ(next.keys[0].seed, ring.keys[1].seed);
}

TEST(KeyRing, ExactlyOneOfTwoDifferentRingsSupersedesTheOther) {
  const auto one = rotated(test_ring, start).value();
  const auto other = rotated(test_ring, start).value();
  EXPECT_TRUE(supersedes(one, test_ring));
  EXPECT_FALSE(supersedes(test_ring, one));
  EXPECT_FALSE(supersedes(one, one));
  EXPECT_NE(supersedes(one, other), supersedes(other, one));
}

TEST(IpList, P17_HasOnePrefixForEachAddress) {
  const std::vector<std::string> addresses{"192.0.2.1", "2001:DB8::1", "192.0.2.1", ""};
  EXPECT_EQ(ip_list(addresses, start),
            R"({"creationTime":"2025-01-01T00:00:05Z","prefixes":[{"ipv4Prefix":"192.0.2.1/32"},)"
            R"({"ipv6Prefix":"2001:db8::1/128"}],"synctoken":")" +
                ip_list_version(addresses) + R"("})");
  EXPECT_EQ(ip_list_version({"192.0.2.1", "192.0.2.2"}),
            ip_list_version({"192.0.2.2", "192.0.2.1"}));
  EXPECT_NE(ip_list_version({"192.0.2.1", "192.0.2.2"}), ip_list_version({"192.0.2.1"}));
}

}  // namespace
}  // namespace serene
