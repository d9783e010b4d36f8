#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>

#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/targets.hpp"

namespace serene::fuzz {
namespace {

namespace fs = std::filesystem;

TEST(Fuzz, EverySeedPassesWholeAndCutShort) {
  constexpr std::size_t cuts = 40;
  for (const auto& target : targets) {
    const auto folder = fs::path{SERENE_SEEDS} / target.name;
    ASSERT_FALSE(fs::is_empty(folder)) << folder;
    for (const auto& seed : fs::directory_iterator{folder}) {
      std::ifstream file{seed.path(), std::ios::binary};
      const std::string bytes{std::istreambuf_iterator<char>{file}, {}};
      for (std::size_t part = 0; part <= cuts; ++part) {
        const auto length = bytes.size() * part / cuts;
        EXPECT_NO_THROW(target.run(bytes.substr(0, length))) << seed << ", " << length << " bytes";
      }
    }
  }
}

TEST(Fuzz, TheChecksCanFail) {
  EXPECT_THROW(require(false, "a rule"), std::logic_error);
  for (const auto* html :
       {"<script></script>", "<b>", "</b>", "<b", "<b><i></b></i>", "\xFF", "\x01",
        R"(<b onclick="x"></b>)", R"(<a href="javascript:x"></a>)", R"(<img src="/a">)"}) {
    EXPECT_FALSE(is_safe_html(html)) << html;
  }
  for (const auto* text : {"a\nb", " a", "\xC3"}) EXPECT_FALSE(is_one_line(text)) << text;
  for (const auto* url : {"/a", "ftp://a.test/", "https://", "https://a.test/ b"}) {
    EXPECT_FALSE(is_link_or_missing(url)) << url;
  }
}

}  // namespace
}  // namespace serene::fuzz
