#pragma once

#include <string>
#include <vector>

#include "tests/actors/fake_web.hpp"

// Things for publishers to say.
namespace serene {

inline Answer status(int code) {
  return {.status = code};
}

inline Answer broken(ErrorCode code) {
  return {.error = code};
}

inline Answer stall() {
  return {.takes = one_day};
}

inline Answer text(std::string body) {
  return {.body = std::move(body)};
}

inline Answer redirect(int code, std::string location) {
  return status(code).with("Location", std::move(location));
}

inline Answer png(const std::string& pixels = "some pixels") {
  return text("\x89PNG\r\n\x1A\n" + pixels);
}

inline Answer html(const std::string& head) {
  return text("<!doctype html><html><head>" + head + "</head><body></body></html>")
      .with("Content-Type", "text/html");
}

inline std::string og_image(const std::string& url) {
  return R"(<meta property="og:image" content=")" + url + R"(">)";
}

// Without a link it asks for no page.
inline std::string item(const std::string& id, const std::string& more = "") {
  return "<item><guid isPermaLink='false'>" + id + "</guid><title>Post " + id + "</title>" + more +
         "</item>";
}

inline std::string dated_item(Time date) {
  return item(to_rfc3339(date), "<pubDate>" + to_rfc3339(date) + "</pubDate>");
}

inline std::string link_to(const std::string& url) {
  return "<link>" + url + "</link>";
}

inline std::string declared_icon(const std::string& url) {
  return "<image><url>" + url + "</url></image>";
}

inline Answer bare_rss(const std::string& channel) {
  return text("<rss version='2.0'><channel><title>News</title>" + channel + "</channel></rss>");
}

// Its icon is on another host, which keeps icon requests out of the log of its own.
inline const std::string shared_icon = "https://icons.test/icon.png";

inline Answer rss(const std::string& channel = item("1")) {
  return bare_rss(declared_icon(shared_icon) + channel);
}

// A feed with one imageless entry for each page.
inline Answer rss_linking(const std::vector<std::string>& pages) {
  std::string items;
  for (const auto& page : pages) items += item(page, link_to(page));
  return rss(items);
}

// PREFIX0, PREFIX1 and so on.
inline std::vector<std::string> numbered(const std::string& prefix, std::size_t count) {
  std::vector<std::string> urls(count, prefix);
  for (std::size_t index = 0; index < count; ++index) urls[index] += std::to_string(index);
  return urls;
}

}  // namespace serene
