#include <unistd.h>

#include "net/signing/sealing.hpp"
#include "net/signing/secrets.hpp"
#include "tests/actors/fixture.hpp"

namespace serene {
namespace {

class PrivateFeed : public NodeTest {
 protected:
  PrivateFeed() {
    settings.secrets =
        std::filesystem::temp_directory_path() / ("serenebot-sealing-" + std::to_string(getpid()));
    create_secrets(settings.secrets, {});
    web.serve(feed_url, rss());
  }

  ~PrivateFeed() override { std::filesystem::remove_all(settings.secrets); }

  static std::string bearer(const std::string& token) { return Json{{"bearer", token}}.dump(); }

  std::string subscribe_as(const std::string& token) {
    return row("subscribe", {{"url", feed_url}, {"auth", bearer(token)}}).at("url");
  }

  std::string last_authorization() const {
    return web.visits(feed_url).back().header("Authorization");
  }
};

TEST_F(PrivateFeed, TwoAccountsAreTwoFeedsAndNeitherAnswersAnother) {
  const auto first = subscribe_as("one");
  EXPECT_NE(subscribe_as("two"), first);
  EXPECT_EQ(subscribe_as("one"), first);
  EXPECT_EQ(web.count(feed_url), 2);
  EXPECT_EQ(code_of(about(first, "preview")), "usage");
  EXPECT_EQ(code_of(subscribe(first)), "usage");
  web.serve(feed_url, status(401));
  EXPECT_EQ(code_of(about(feed_url, "preview")), "http_error");
  EXPECT_EQ(code_of(subscribe()), "http_error");
  EXPECT_EQ(last_authorization(), "");
}

TEST_F(PrivateFeed, P9_NewCredentialsEarnOneTryAtOnce) {
  const auto name = subscribe_as("old");
  web.serve(feed_url, status(401));
  poll(name);
  for (const auto& [token, requests] : {std::pair{"old", 2}, {"new", 3}, {"new", 3}}) {
    row("set", {{"url", name}, {"auth", bearer(token)}});
    run_for(1min);
    EXPECT_EQ(web.count(feed_url), requests) << token;
  }
  EXPECT_EQ(last_authorization(), "Bearer new");
}

TEST_F(PrivateFeed, CredentialsGoToItsOriginAloneAndItIsNamedToNoHub) {
  settings.websub_callback = "https://bot.test/websub/";
  web.serve(feed_url, redirect(302, "/inner"));
  web.serve(site + "/inner", redirect(301, "http://site.test/plain"));
  web.serve("http://site.test/plain", bare_rss("<atom:link rel='hub' href='https://hub.test/'/>" +
                                               item("1", link_to(site + "/post"))));
  subscribe_as("one");
  run_for(1h);
  EXPECT_EQ(web.count(site + "/post"), 1);
  EXPECT_THAT(web.visits_under("https://hub.test"), IsEmpty());
  for (const auto& visit : web.log()) {
    EXPECT_EQ(visit.header("Authorization"),
              visit.url == feed_url || visit.url == site + "/inner" ? "Bearer one" : "")
        << visit.url;
  }
}

TEST_F(PrivateFeed, ItsSecretsCanBeChangedWithoutTheEntriesComingAgain) {
  const auto name = subscribe_as("one");
  EXPECT_EQ(row("set", {{"url", name}, {"auth", bearer("two")}})["url"], name);
  poll(name);
  EXPECT_EQ(last_authorization(), "Bearer two");
  EXPECT_EQ(code_of(row("subscribe", {{"url", feed_url}, {"auth", bearer("one")}})), "usage");
  web.serve(feed_url + "?new", rss(item("1") + item("2")));
  row("set", {{"url", name}, {"secret_url", feed_url + "?new"}, {"auth", "null"}});
  poll(name);
  EXPECT_EQ(web.visits(feed_url + "?new").at(0).header("Authorization"), "");
  EXPECT_THAT(column(events("entry"), "/entry/id"), ElementsAre("1", "2"));
  EXPECT_EQ(code_of(row("set", {{"url", name}, {"secret_url", "https://other.test/"}})), "usage");
}

TEST_F(PrivateFeed, NoErrorNamesASecretUrl) {
  const auto url = site + "/hidden?hidden";
  web.serve(robots_url, text("User-agent: SereneReader\nDisallow: /hidden/"));
  for (const auto* target :
       {"/hidden?hidden", "/hidden/", "ftp://site.test/hidden", "http://site.test/?hidden"}) {
    web.serve(url, redirect(302, target));
    const auto refusal = row("subscribe", {{"url", url}, {"private", "true"}});
    EXPECT_NE(code_of(refusal), "");
    EXPECT_THAT(refusal.dump() + row("host", {{"host", "site.test"}}).dump(),
                testing::Not(HasSubstr("hidden")));
  }
}

TEST_F(PrivateFeed, ASecretThatThePublisherRepeatsIsNeitherStoredNorPassedOn) {
  const auto url = feed_url + "?hidden";
  web.serve_in_turn(url, {rss(link_to(url)), html("<link rel=feed href='/login?next=hidden'>"),
                          redirect(302, "https://other.test/?hidden")});
  const auto name =
      row("subscribe", {{"url", url}, {"private", "true"}}).at("url").get<std::string>();
  run_until_visit(url, 3);
  run_for(1min);
  EXPECT_THAT(web.visits_under("https://other.test"), IsEmpty());
  EXPECT_THAT(feed(name).dump() + Json(events("feed")).dump(), testing::Not(HasSubstr("hidden")));
}

TEST_F(PrivateFeed, ATokenThatOnlyThePublisherKnowsIsShownNowhere) {
  const auto post = site + "/hidden/post";
  web.serve(feed_url, bare_rss(link_to(site + "/hidden/") + declared_icon(site + "/hidden.png") +
                               "<description>A podcast at " + post + " for K3y5</description>" +
                               item("hidden", link_to(post))));
  web.serve(site + "/hidden.png", png());
  web.serve(post, html("").taking(10s));
  const auto name = subscribe_as("K3y5");
  run_until_in_flight(post);
  auto shown = Json(rows("actors")).dump();
  run_for(1min);
  shown += feed(name).dump() + about(name, "icon").dump() + Json(events("icon")).dump() +
           row("host", {{"host", "site.test"}}).dump();
  EXPECT_THAT(shown, testing::Not(HasSubstr("hidden")));
  EXPECT_EQ(feed(name)["description"], "A podcast at https://site.test/… for …");
  EXPECT_EQ(icon_bytes(name), png().body);
}

TEST_F(PrivateFeed, APublicFeedsPagesOnItsHostAreStillShown) {
  subscribe_as("one");
  web.serve(site + "/open", rss_linking({site + "/post"}));
  subscribe(site + "/open");
  run_for(1min);
  EXPECT_THAT(row("host", {{"host", "site.test"}}).dump(), HasSubstr(site + "/post"));
}

TEST_F(PrivateFeed, WithoutTheKeyItSaysSoAndOtherFeedsGoOn) {
  const auto name = subscribe_as("one");
  const auto key = sealing_key_file(settings.secrets);
  std::filesystem::rename(key, settings.secrets / "away");
  EXPECT_THAT(row("subscribe", {{"url", feed_url}, {"private", "true"}}).dump(),
              HasSubstr("serenebot init"));
  EXPECT_THAT(poll(name), AllOf(has(R"("failures": 0)"),
                                testing::ResultOf([](const Json& shown) { return shown.dump(); },
                                                  HasSubstr("sealing.key"))));
  EXPECT_THAT(subscribe(), has(R"("private": false)"));
  std::filesystem::rename(settings.secrets / "away", key);
  run_for(20min);
  EXPECT_EQ(feed(name)["last_error"], nullptr);
}

}  // namespace
}  // namespace serene
