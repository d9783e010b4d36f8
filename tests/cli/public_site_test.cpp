#include "web/public/public_site.hpp"

#include <gmock/gmock.h>

namespace serene {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class PublicSite : public testing::Test {
 protected:
  HttpResponse answer(const ServerRequest& request) {
    return public_site([this]() -> const Settings& { return settings; },
                       [this] { return directory; })(request);
  }

  std::string language_for(const std::string& accepted) {
    const auto response = answer({"GET", "/bot", {}, {{"accept-language", accepted}}});
    return std::string{response.header("Content-Language")};
  }

  Settings settings{.nodes = {{.egress = "192.0.2.1"}, {.egress = "2001:db8::2"}}};
  Result<HttpResponse> directory = HttpResponse{200, {{"Signature", "signed"}}, "keys"};
};

TEST_F(PublicSite, EachLanguageShowsTheConfiguredFacts) {
  settings.bot = {"OtherBot", "3", "https://bot.example/?a&b", "help@bot.example"};
  settings.fetch.min_interval = 47min;
  for (const auto& [code, interval] :
       {std::pair{"en", "47 minutes"}, {"es", "47 minutos"}, {"ja", "47分"}}) {
    EXPECT_THAT(
        answer({"GET", "/bot", {{"lang", code}}}).body,
        AllOf(HasSubstr("OtherBot/3 (+https://bot.example/?a&#38;b)"), HasSubstr(interval),
              HasSubstr("User-agent: OtherBot\nDisallow: /"), HasSubstr("192.0.2.1\n2001:db8::2"),
              HasSubstr("mailto:help@bot.example"), Not(HasSubstr("SereneReader"))));
  }
}

TEST_F(PublicSite, StatesP4ToP13) {
  EXPECT_THAT(answer({"GET", "/bot"}).body,
              AllOf(HasSubstr("at most 1 MB"), HasSubstr("alone for 30 days"),
                    HasSubstr("30 seconds, 1 minute, 2 minutes"), HasSubstr("at least 15 minutes"),
                    HasSubstr("on schedule</td><td>SereneReader only</td><td>Up to 1 minute"),
                    Not(HasSubstr("Contact"))));
}

TEST_F(PublicSite, EachLanguageListsHubsOnlyWhileWebSubIsOn) {
  for (const auto& [code, row] :
       {std::pair{"en",
                  "A WebSub hub</td><td>SereneReader only</td><td>Up to 1 minute</td><td>Listed"},
        {"es", "Hub de WebSub</td><td>Solo SereneReader</td><td>Hasta 1 minuto</td><td>De la"},
        {"ja", "WebSub ハブ</td><td>SereneReader のみ</td><td>最大1分</td><td>下記"}}) {
    const ServerRequest request{"GET", "/bot", {{"lang", code}}};
    settings.websub_callback.clear();
    EXPECT_THAT(answer(request).body, Not(HasSubstr("WebSub")));
    settings.websub_callback = "https://bot.example/websub";
    EXPECT_THAT(answer(request).body,
                AllOf(HasSubstr(row), testing::ContainsRegex("<dt>[^<]*WebSub[^<]*</dt>")));
  }
}

TEST_F(PublicSite, EachLanguageGivesTheShortestIntervalThatAFeedMayHave) {
  settings.fetch.shortest_interval = 7min;
  for (const auto& [code, shortest] :
       {std::pair{"en", "7 minutes"}, {"es", "7 minutos"}, {"ja", "7分"}}) {
    const ServerRequest request{"GET", "/bot", {{"lang", code}}};
    settings.fetch.min_interval = 15min;
    EXPECT_THAT(answer(request).body, HasSubstr(shortest));
    settings.fetch.min_interval = 3min;
    EXPECT_THAT(answer(request).body, Not(HasSubstr(shortest)));
  }
}

TEST_F(PublicSite, EachLanguageLinksToBlockingAndSaysWhereTheLinesGo) {
  for (const auto* code : {"en", "es", "ja"}) {
    const auto page = answer({"GET", "/bot", {{"lang", code}}}).body;
    const auto first_section = page.find("<h2");
    EXPECT_THAT(page.substr(0, first_section), HasSubstr(R"(<a href="#blocking">)"));
    EXPECT_THAT(page.substr(first_section, page.find("</pre>", first_section) - first_section),
                AllOf(testing::StartsWith(R"(<h2 id="blocking">)"), HasSubstr("/robots.txt")));
  }
}

TEST_F(PublicSite, Rfc9110AcceptLanguageIsWeighed) {
  EXPECT_EQ(language_for(""), "en");
  EXPECT_EQ(language_for("fr, de;q=0.8"), "en");
  EXPECT_EQ(language_for("ES-mx,en;q=0.9"), "es");
  EXPECT_EQ(language_for("fr, en;q=0.3, ja ; q=0.7"), "ja");
  EXPECT_EQ(language_for("ja;q=0"), "en");
}

TEST_F(PublicSite, P17ListsTheAddresses) {
  EXPECT_THAT(answer({"GET", "/bot/ips.json"}).body,
              AllOf(HasSubstr("192.0.2.1/32"), HasSubstr("2001:db8::2/128")));
}

TEST_F(PublicSite, P17TheListsTagChangesOnlyWithTheAddresses) {
  const std::string tag{answer({"GET", "/bot/ips.json"}).header("ETag")};
  const ServerRequest again{"GET", "/bot/ips.json", {}, {{"if-none-match", tag}}};
  EXPECT_EQ(answer(again).status, 304);
  settings.nodes.front().ipv6_egress = "2001:db8::1";
  EXPECT_THAT(answer(again).body, HasSubstr("2001:db8::1/128"));
}

TEST_F(PublicSite, P16ServesTheSignedDirectoryOrSaysToComeBack) {
  const ServerRequest request{"GET", "/.well-known/http-message-signatures-directory"};
  EXPECT_EQ(answer(request).body, "keys");
  EXPECT_EQ(answer(request).header("Signature"), "signed");
  directory = fail(ErrorCode::unavailable, "no signer");
  EXPECT_EQ(answer(request).status, 503);
}

TEST_F(PublicSite, ServesNothingElse) {
  EXPECT_EQ(answer({"GET", "/metrics"}).status, 404);
  EXPECT_EQ(answer({"POST", "/bot"}).status, 405);
}

}  // namespace
}  // namespace serene
