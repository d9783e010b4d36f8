#include "formats/html/page.hpp"

#include "formats/html/page_scanner.hpp"
#include "formats/http/image_type.hpp"
#include "tests/formats/samples.hpp"

namespace serene {
namespace {

using namespace std::string_literals;

constexpr std::string_view page_url = "https://site.test/posts/1";

std::string as_far_as_read(const std::string& page, std::size_t step) {
  PageScanner scanner;
  for (std::size_t at = 0; at < page.size(); at += step) {
    if (scanner.has_passed_image(page.substr(at, step))) return page.substr(0, at + step);
  }
  return page;
}

TEST(OgImage, IsFoundInEveryFormHoweverThePageIsCut) {
  for (const std::string page : {
           R"(<meta property="og:image" content="https://site.test/é.png">)",
           "<META NAME=OG:IMAGE CONTENT=/é.png >",
           "<meta content=' ../&eacute;.png ' property='og:image:url'/>",
           "<!--><meta\fproperty=og:image content='https&colon;&sol;&sol;site.test&#47&#233;.png'>",
           "<base href='/'><meta property='twitter:image og:image:secure_url' content='é.png'>",
           "<meta property=og:image:width content=9><meta property=og:image content=''>"
           "<meta property=og:image content='data:,'><meta property=og:image content='/é.png'>"
           "<meta property=og:image content=/second.png>",
           "<!-- <meta property=og:image content=/no> --><script>'<meta property=og:image "
           "content=/no>'</script></head><body></html><meta property=og:image content='/é.png'>",
       }) {
    EXPECT_EQ(find_images(page, page_url, "text/html").preview(), "https://site.test/%C3%A9.png")
        << page;
    for (std::size_t step = 1; step <= page.size(); ++step) {
      EXPECT_EQ(find_images(as_far_as_read(page, step), page_url, "text/html").preview(),
                "https://site.test/%C3%A9.png")
          << page << " in steps of " << step;
    }
  }
}

TEST(OgImage, IsNotHiddenByALongScriptOrByXhtml) {
  for (const auto& before : std::vector<std::string>{
           "<script>i<n" + repeated(" word", 2000) + "</SCRIPT>",
           "<script>" + repeated("a<b;c>d;", 3000) + "</script>", repeated("<div>", 3000),
           "<script src='a.js'/><title/>", "<title>Why <script> blocks</title>",
           "<textarea><meta name=og:image content=/no></textarea>", "<div title = '> <script>'>"}) {
    EXPECT_EQ(find_images(before + "<meta name=og:image content=/a>", page_url, "").preview(),
              "https://site.test/a")
        << before.substr(0, 30);
  }
  EXPECT_EQ(find_images("<meta name=og:image content='/cut-sho", page_url, "").preview(), "");
}

TEST(OgImage, R12_SaysWhenToStopReading) {
  const auto start = "<html><head><title>" + repeated("A page ", 200) +
                     "</title><!-- a > b --><script>1 < 2</script>"
                     "<meta property='og:image:width' content='/9'>";
  for (const std::string tag : {"<meta property='og:image' content='/a.png'>",
                                "<META content=\"https://site.test/a.png\" name=og:image />"}) {
    EXPECT_EQ(as_far_as_read(start + tag + "<link>", 1), start + tag);
  }
}

TEST(OgImage, MindsTheCharsetAndSurvivesAWrongOne) {
  const std::string page = "<title>\xE9</title><meta property=og:image content='/";
  EXPECT_EQ(find_images(page + "\xE9'>", page_url, "text/html; charset=iso-8859-1").preview(),
            "https://site.test/%C3%A9");
  EXPECT_EQ(find_images(page + "a'>", page_url, "text/html").preview(), "https://site.test/a");
  EXPECT_EQ(find_images("<img src=a.png>", page_url, "text/html").preview(), "");
  EXPECT_EQ(find_images("", page_url, "").preview(), "");
}

TEST(OgImage, TakesTheCharsetFromAMetaTagUnlessHttpGivesOne) {
  for (const std::string tag :
       {"<META charset=windows-1251 />",
        "<meta http-equiv=Content-Type content='text/html; charset=cp1251'>"}) {
    const auto page =
        "<title>\xC6</title><meta name=a>" + tag + "<meta name=og:image content=/\xC6>";
    EXPECT_EQ(find_images(page, page_url, "text/html").preview(), "https://site.test/%D0%96");
    EXPECT_EQ(find_images(page, page_url, "text/html; charset=latin1").preview(),
              "https://site.test/%C3%86");
  }
}

TEST(ImageType, R14_TheBytesDecide) {
  for (const auto& [start, type] :
       Cases{{"\x89PNG\r\n\x1A\n", "image/png"},
             {"GIF89a", "image/gif"},
             {"\xFF\xD8\xFF\xE0", "image/jpeg"},
             {"RIFF....WEBPVP8 ", "image/webp"},
             {"....ftypavif", "image/avif"},
             {"\0\0\1\0\1\0"s, "image/x-icon"},
             {"BM....\0\0\0\0\x36\0\0\0\x28\0"s, "image/bmp"},
             {"<?xml version='1.0'?>\n<!-- a --><!DOCTYPE svg [<!ENTITY a 'b'>]><svg>",
              "image/svg+xml"},
             {"<!doctype html><svg></svg>", ""},
             {"BMW is not an image", ""},
             {"RIFF....WAVE", ""},
             {"", ""}}) {
    EXPECT_EQ(image_media_type(start + std::string(32, '\0')), type) << start;
  }
  EXPECT_EQ(image_media_type(""), "");
}

}  // namespace
}  // namespace serene
