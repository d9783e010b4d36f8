#include <fmt/core.h>

#include "tests/formats/follower.hpp"

namespace serene {
namespace {

class Edits : public testing::Test, protected Follower {
 protected:
  // The events of one entry, which has these versions at successive polls beside two steady ones.
  std::string events_for(const std::vector<std::string>& versions) {
    last = {};
    std::string news;
    for (const auto& version : versions) {
      news += poll(feed_in(rss("<item><guid>1</guid><title>Ash</title>" + version + "</item>" +
                               dated("2", "2025-06-01") + dated("3", "2025-01-01")))
                       .items)[0];
    }
    return news;
  }

  std::string events_for_each(std::size_t polls, const auto& version_at) {
    std::vector<std::string> versions;
    versions.reserve(polls);
    for (std::size_t index = 0; index < polls; ++index) versions.push_back(version_at(index));
    return events_for(versions);
  }

  static std::string dated(const std::string& guid, const std::string& date) {
    return "<item><guid>" + guid + "</guid><title>" + guid + "</title>" + on(date) + "</item>";
  }
  static std::string on(const std::string& date) { return "<pubDate>" + date + "</pubDate>"; }
  static std::string html(const std::string& text) {
    return "<description><![CDATA[" + text + "]]></description>";
  }
  static std::string at(const std::string& url) { return "<link>" + url + "</link>"; }
  static std::string file(const std::string& url) { return "<enclosure url='" + url + "'/>"; }
};

TEST_F(Edits, MarkupThatNobodySeesIsNone) {
  for (const auto& [before, after] :
       Cases{{"<a href='/a'>a</a>", "<a target=_blank rel=noopener href='/a'>a</a>"},
             {"<p>a</p>", "<p>a</p><!-- cached --><script>go()</script>"},
             {"<p>Jo's</p>", "<p>Jo&#039;s</p>"},
             {"Jo's", "<p>Jo&#39;s</p>"},
             {"<p>a</p>\n<p>b\n c</p>", "<p>a</p><p>b c</p>"},
             {"<p>a</p><p>b</p>", "<section><div><p> a </p></div><p></p><p>b</p></section>"},
             {"<pre>int a;\n b</pre>",
              "<pre class=x><code class=language-c><span>int</span> <b>a</b>;\n b</code></pre>"},
             {"<a href='http://x.test/a'>a</a>", "<a href='https://x.test/a?utm_source=rss'>a</a>"},
             {"<b><i>a</i> b</b>", "<em><strong>a</strong></em> <strong>b</strong>"},
             {"<h2>a</h2>", "<h2 id=a>a<a href='#a'></a></h2>"},
             {"<img src=/a.png?v=1>", "<img loading=lazy width=600 src=/a.png?v=2>"}}) {
    EXPECT_EQ(events_for({html(before), html(after), html(after)}), "A..") << after;
  }
}

TEST_F(Edits, WhatAPersonCouldSeeOrFollowIsOne) {
  for (const auto& [before, after] :
       Cases{{html("<p>a b</p>"), html("<p>a</p><p>b</p>")},
             {html("<p>a b</p>"), html("<p>a <b>b</b></p>")},
             {html("<p>1.5 m</p>"), html("<p>15 m</p>")},
             {html("<pre>a\n b</pre>"), html("<pre>a\nb</pre>")},
             {html("<a href=/c?p=1>c</a>"), html("<a href=/c?p=2>c</a>")},
             {html("a<img src=/a.png>"), html("a<img src=/b.png>")},
             {at("/?p=1"), at("/?p=2")},
             {"", "<category>kilns</category>"},
             {file("/get?file=wrong.mp3"), file("/get?file=right.mp3")},
             {on("2027-03-03"), on("2026-03-03")},
             {on("2024-03-03"), on("2025-03-03")},
             {on("2025-01-03"), on("2026-01-03")}}) {
    EXPECT_EQ(events_for({before, after, after}), "AU.") << after;
  }
}

TEST_F(Edits, ALinkMayChangeAndChangeBack) {
  const auto good = at("https://kiln.example/ash");
  const auto local = at("http://localhost:1313/ash");
  EXPECT_EQ(events_for({good, local, good, good}), "AUU.");
  EXPECT_EQ(events_for({good, local, local, local, good}), "AU..U");
}

TEST_F(Edits, EachRenewalOfASignedFileIsAnnounced) {
  EXPECT_EQ(
      events_for_each(10, [](auto poll) { return file(fmt::format("/1.mp3?sig={}", poll / 2)); }),
      "A.U.U.U.U.");
}

TEST_F(Edits, ASignedPictureIsAnnouncedOnceTheNextPollFindsItAgain) {
  const auto signed_with = [](auto token) {
    return html(fmt::format("<img src=/a.png?s={}>", token));
  };
  EXPECT_EQ(events_for({signed_with(1), signed_with(2), signed_with(2)}), "A.U");
  EXPECT_EQ(events_for_each(6, signed_with), "A.....");
}

TEST_F(Edits, ChurnIsHeldBackUntilItSettles) {
  EXPECT_EQ(
      events_for_each(
          10, [](auto poll) { return file(fmt::format("/1.mp3?sig={}", std::min(poll, 7UL))); }),
      "AUU.....U.");
  EXPECT_EQ(events_for_each(9, [](auto poll) { return html(fmt::format("{} views", poll)); }),
            "AUUUU....");
  const auto news =
      events_for_each(100, [](auto poll) { return html(std::string(poll + 1, 'x')); });
  EXPECT_EQ(std::ranges::count(news, 'U'), 20);
}

TEST_F(Edits, ChurnHidesNoOtherEdit) {
  EXPECT_EQ(events_for_each(8,
                            [](auto poll) {
                              return file(fmt::format("/1.mp3?sig={}", poll)) +
                                     html(poll < 6 ? "5 m" : "6 m");
                            }),
            "AUU...U.");
}

TEST_F(Edits, VersionsThatTakeTurnsCostThreeEvents) {
  for (const std::size_t run : {1, 2, 4}) {
    const auto news =
        events_for_each(40, [run](auto poll) { return html(poll / run % 2 == 0 ? "ash" : "oak"); });
    EXPECT_EQ(std::ranges::count(news, '.'), 37) << news;
  }
  EXPECT_EQ(
      events_for_each(11, [](auto poll) { return html(poll == 0 || poll == 2 ? "ash" : "oak"); }),
      "AUU......U.");
}

TEST_F(Edits, ANewDateIsNoneIfItMovesAPostToTheTopOrAllHaveOne) {
  EXPECT_EQ(events_for({on("2025-03-03"), on("2025-12-12")}), "A.");
  last = {};
  poll(feed_in(rss(dated("1", "2025-03-03") + dated("2", "2025-02-02"))).items);
  EXPECT_EQ(poll(feed_in(rss(dated("1", "2025-03-02") + dated("2", "2025-02-01"))).items), "..");
}

}  // namespace
}  // namespace serene
