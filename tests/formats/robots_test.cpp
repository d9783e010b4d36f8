#include "formats/http/robots.hpp"

#include "tests/formats/samples.hpp"

namespace serene {
namespace {

RobotsRules rules_in(const std::string& text) {
  return parse_robots(text, "SereneReader");
}

bool allows_page(const std::string& text, std::string_view target) {
  return allows(rules_in(text), target, Disallow::own_group_or_wildcard);
}

TEST(Robots, P12_OnlyOurOwnGroupStopsAFeed) {
  const auto wildcard = rules_in("User-agent: *\nDisallow: /");
  EXPECT_TRUE(allows(wildcard, "/feed", Disallow::own_group));
  EXPECT_FALSE(allows(wildcard, "/feed", Disallow::own_group_or_wildcard));
  const auto own = rules_in("User-agent: serenereader/1.0\nDisallow: /");
  EXPECT_FALSE(allows(own, "/feed", Disallow::own_group));
  EXPECT_TRUE(allows(own, "/favicon.ico", Disallow::unchecked));
  EXPECT_TRUE(allows(own, "/robots.txt", Disallow::own_group));
}

TEST(Robots, P11_OurOwnGroupReplacesTheWildcards) {
  const std::string wildcard = "User-agent: *\nCrawl-delay: 9\nDisallow: /\n";
  EXPECT_EQ(rules_in(wildcard).crawl_delay, 9s);
  const auto both = wildcard + "User-agent: SereneReader\nDisallow:\n";
  EXPECT_TRUE(allows_page(both, "/a"));
  EXPECT_EQ(rules_in(both).crawl_delay, std::nullopt);
  EXPECT_FALSE(allows_page(wildcard + "User-agent: SereneReader-News\nAllow: /", "/a"));
}

TEST(Robots, Rfc9309Section2_2_1_GroupsMergeWhateverTheLineEnds) {
  const std::string text =
      "\xEF\xBB\xBFUSER-AGENT : SereneReader\r\nSitemap: /s\r\n\r\nuser-agent: Other\rdisallow: /a "
      "# why\nUser-agent: Other\nDisallow: /b\nUser-agent: SereneReader\nDisallow: /c";
  EXPECT_FALSE(allows_page(text, "/a"));
  EXPECT_TRUE(allows_page(text, "/b"));
  EXPECT_FALSE(allows_page(text, "/c"));
}

TEST(Robots, Rfc9309Section2_2_2_TheLongestMatchWinsAndAllowWinsTies) {
  const std::string text = "User-agent: *\nDisallow: /a\nAllow: /a/b\nDisallow: /c\nAllow: /c";
  EXPECT_FALSE(allows_page(text, "/a/c"));
  EXPECT_TRUE(allows_page(text, "/a/b/c"));
  EXPECT_TRUE(allows_page(text, "/c"));
}

TEST(Robots, Rfc9309Section2_2_3_WildcardsAndEncodings) {
  const auto blocks = [](const std::string& pattern, const std::string& target) {
    return !allows_page("User-agent: *\nDisallow: " + pattern, target);
  };
  for (const auto& [pattern, target] : Cases{{"/*.gif$", "/a.gif.gif"},
                                             {"/a*b*c", "/a-c-b-c-d"},
                                             {"/a*$", "/a"},
                                             {"/é", "/%c3%a9"},
                                             {"/%61", "/a"},
                                             {"/a%2A", "/a*"},
                                             {"/a$b", "/a$b"},
                                             {"*?", "/a?b"}}) {
    EXPECT_TRUE(blocks(pattern, target)) << pattern;
  }
  for (const auto& [pattern, target] :
       Cases{{"/*.gif$", "/a.gif?b"},
             {"/ab*b$", "/ab"},
             {"/A", "/a"},
             {"/a%2Fb", "/a/b"},
             {"/" + repeated("*a", 2000) + "b", "/" + repeated("a", 8000)}}) {
    EXPECT_FALSE(blocks(pattern, target)) << pattern;
  }
}

TEST(Robots, R2_CrawlDelay) {
  const auto delay = [](const std::string& value) {
    return rules_in("User-agent: SereneReader\nCrawl-delay: " + value).crawl_delay;
  };
  EXPECT_EQ(delay("0.25"), 250ms);
  EXPECT_EQ(delay("1,5"), 1500ms);
  EXPECT_EQ(delay("2\nCrawl-delay: 1"), 2s);
  EXPECT_EQ(delay("2\n\nUser-agent: Other\nCrawl-delay: 99"), 2s);
  EXPECT_EQ(delay("1e999"), 365 * one_day);
  EXPECT_EQ(delay("99999999999999999999"), 365 * one_day);
  for (const auto* nonsense : {"", "-1", "nan", "soon"}) EXPECT_EQ(delay(nonsense), std::nullopt);
}

TEST(Robots, P12_AGroupWithOnlyADelayInheritsNoDisallowForFeeds) {
  const auto rules =
      rules_in("User-agent: SereneReader\nCrawl-delay: 5\n\nUser-agent: *\nDisallow: /\n");
  EXPECT_TRUE(allows(rules, "/feed", Disallow::own_group));
  EXPECT_FALSE(allows(rules, "/page", Disallow::own_group_or_wildcard));
}

TEST(Robots, R6_ReadsWholeLinesOfTheFirst500KiB) {
  auto text = std::string{"User-agent: *\nDisallow: /a\n#"};
  text.resize(promised::robots_bytes - std::string_view{"\nDisallow: /"}.size(), '#');
  text += "\nDisallow: /b\n";
  EXPECT_FALSE(allows_page(text, "/a"));
  EXPECT_TRUE(allows_page(text, "/b"));
}

}  // namespace
}  // namespace serene
