#include "util/url.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace serene {
namespace {

using testing::HasSubstr;
using Cases = std::initializer_list<std::pair<const char*, const char*>>;

std::string outcome(const Result<Url>& url) {
  return url ? url->text() : url.error().message;
}

TEST(Url, R11_NamesAFeedInOneSpellingAndLeavesPathAndQuery) {
  for (const auto& [text, name] :
       Cases{{"HTTP://Example.TEST", "http://example.test/"},
             {"https://example.test:443/A?B=c#d", "https://example.test/A?B=c"},
             {"http://example.test:443?q", "http://example.test:443/?q"},
             {"http://example.test/a/../b//%7e?", "http://example.test/a/../b//%7e?"},
             {"http://example.test/a b/é?c d", "http://example.test/a%20b/%C3%A9?c%20d"},
             {"https://BÜCHER.test/", "https://xn--bcher-kva.test/"},
             {"http://0x7f.1/", "http://127.0.0.1/"},
             {"http://[0:0::1]:81/", "http://[::1]:81/"}}) {
    EXPECT_EQ(outcome(Url::parse(text)), name);
  }
}

TEST(Url, R1_HostHasNoPortOrTrailingDot) {
  const auto url = value_or_throw(Url::parse("https://Example.test.:8443/a?b"));
  EXPECT_EQ(url.host(), "example.test");
  EXPECT_EQ(url.port(), 8443);
  EXPECT_EQ(url.origin(), "https://example.test.:8443");
  EXPECT_EQ(url.target(), "/a?b");
  EXPECT_EQ(url.path(), "/a");
}

TEST(Url, R15_RefusesWithTheCause) {
  for (const auto& [text, cause] : Cases{{"", "http://"},
                                         {"file:///etc/hosts", "http://"},
                                         {"http:///a", "no host"},
                                         {"http://a..test/", "host name"},
                                         {"http://a b.test/", "not a usable URL"},
                                         {"http://a.test:99999/", "port"},
                                         {"http://a.test:0/", "port"},
                                         {"http://a.test/\r\nHost: b", "control character"}}) {
    const auto url = Url::parse(text);
    ASSERT_FALSE(url) << text;
    EXPECT_EQ(url.error().code, ErrorCode::bad_url);
    EXPECT_THAT(url.error().message, HasSubstr(cause));
  }
  EXPECT_THAT(outcome(Url::parse("http://a.test/" + std::string(8192, 'x'))), HasSubstr("8192"));
}

TEST(Url, RefusesAPasswordWithoutRepeatingIt) {
  for (const auto* text : {"https://me:secret@a.test/", "feed://me:secret@a.test/"}) {
    const auto message = outcome(Url::from_pasted(text));
    EXPECT_THAT(message, HasSubstr("password"));
    EXPECT_THAT(message, testing::Not(HasSubstr("secret")));
  }
}

TEST(Url, TakesWhatPeoplePaste) {
  for (const auto& [text, name] : Cases{{" https://a.test/feed \r\n", "https://a.test/feed"},
                                        {"<https://a.test/feed>", "https://a.test/feed"},
                                        {"feed://a.test/rss", "http://a.test/rss"},
                                        {"FEED:https://a.test/rss", "https://a.test/rss"},
                                        {"feed://https://a.test/rss", "https://a.test/rss"},
                                        {"a.test/my feed", "https://a.test/my%20feed"},
                                        {"localhost:8080/rss", "https://localhost:8080/rss"},
                                        {"bücher.test", "https://xn--bcher-kva.test/"}}) {
    EXPECT_EQ(outcome(Url::from_pasted(text)), name);
  }
  for (const auto* text : {"feeds", "\"", "My feeds.", "mailto:me@a.test", "htp://a.test/"}) {
    EXPECT_FALSE(Url::from_pasted(text)) << text;
  }
}

TEST(Url, Rfc3986Section5_ResolvesReferences) {
  const auto base = value_or_throw(Url::parse("https://a.test/x/y/z?q=1/2"));
  for (const auto& [reference, target] : Cases{{"", "https://a.test/x/y/z?q=1/2"},
                                               {"#part", "https://a.test/x/y/z?q=1/2"},
                                               {"?r", "https://a.test/x/y/z?r"},
                                               {"w", "https://a.test/x/y/w"},
                                               {"../w é", "https://a.test/x/w%20%C3%A9"},
                                               {"../../../w", "https://a.test/w"},
                                               {"/w?a b", "https://a.test/w?a%20b"},
                                               {"//B.test", "https://b.test/"},
                                               {"http://b.test/w", "http://b.test/w"}}) {
    EXPECT_EQ(outcome(base.resolve(reference)), target);
  }
  EXPECT_FALSE(base.resolve("ftp://b.test/"));
}

TEST(Url, AnAddressHasOneSpelling) {
  for (const auto* host : {"127.0.0.1", "127.1", "0x7f.1", "0177.0.0.1", "2130706433"}) {
    EXPECT_EQ(Url::parse(std::string{"http://"} + host + ":080").value().text(),
              "http://127.0.0.1/")
        << host;
  }
}

TEST(Url, ABareIpv6AddressIsAHost) {
  EXPECT_EQ(Url::from_pasted("[2001:db8::1]").value().host(), "[2001:db8::1]");
}

}  // namespace
}  // namespace serene
