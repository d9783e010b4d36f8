#include "formats/lists/subscriptions.hpp"

#include "formats/text/charset.hpp"
#include "formats/text/cleanup.hpp"
#include "formats/text/markup.hpp"
#include "formats/text/scan.hpp"
#include "formats/xml/xml.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// Each feed gets a copy of its folder's name.
constexpr std::size_t longest_folder = 500;

void collect_outlines(const XmlElement& parent, std::vector<ListedUrl>& urls,
                      const std::string& folder = {}) {
  for (const auto& element : parent.children) {
    auto inner = folder;
    if (element.name == "outline") {
      const bool is_feed = is_one_of(lower_case(element.attribute("type")), {"rss", "atom"});
      auto label =
          on_one_line(element.attribute(element.attribute("title").empty() ? "text" : "title"));
      auto url = element.attribute("xmlurl");
      if (url.empty() && is_feed) url = element.attribute("url");
      // A feed that lacks its URL is listed all the same, so that its line is reported.
      if (!url.empty() || (is_feed && element.children.empty())) {
        urls.push_back({element.line, std::string{url}, std::move(label), folder});
      } else if (!label.empty() && folder.size() + label.size() < longest_folder) {
        inner.append(folder.empty() ? "" : "/").append(label);
      }
    }
    collect_outlines(element, urls, inner);
  }
}

Result<std::vector<ListedUrl>> read_opml(std::string_view text) {
  const auto document = parse_xml(text, nullptr);
  if (!document) return fail(ErrorCode::bad_file, "not an OPML file: " + document.error().message);
  if (document->root.name != "opml") {
    return fail(ErrorCode::bad_file, "not an OPML file: its root is <" +
                                         printable(document->root.name.substr(0, 40)) + ">");
  }
  std::vector<ListedUrl> urls;
  collect_outlines(document->root, urls);
  return urls;
}

// A URL may be followed by a comment, or by more columns from a spreadsheet.
std::string_view without_remark(std::string_view line) {
  return trimmed(line.substr(0, std::min(line.find(" #"), line.find('\t'))));
}

// Newsboat's `urls` file has tags after each URL, and quotes those that have spaces or are names.
bool has_quoted_tag(std::string_view line) {
  return !line.starts_with('{') &&
         (contains(line, " \"") || contains(line, " ~") || line.ends_with(" !"));
}

// A URL may also have spaces of its own.
ListedUrl url_in(std::string_view line, std::size_t number, bool has_tags) {
  const auto first = line.substr(0, line.find(' '));
  if (first == line) return {number, std::string{line}};
  const auto extension = lower_case(first.substr(first.rfind('.') + 1));
  if (has_tags || is_one_of(extension, {"xml", "rss", "atom", "rdf", "json"})) {
    auto rest = line.substr(first.size());
    take_through(rest, "\"~");
    return {number, std::string{first}, on_one_line(take_through(rest, "\""))};
  }
  const bool goes_on = line.find_first_of("./?=&", line.rfind(' ')) != std::string_view::npos;
  return {.line = number, .text = std::string{line}, .ambiguous = !goes_on && contains(first, "/")};
}

Result<std::vector<ListedUrl>> read_url_list(std::string_view text) {
  if (contains(text, std::string_view{"\0", 1})) {
    return fail(ErrorCode::bad_file,
                "neither OPML nor a list of URLs: it has NUL bytes; save it as UTF-8 text");
  }
  bool has_tags = false;
  for (auto rest = text; !rest.empty() && !has_tags;) {
    const auto line = without_remark(without_padding(take_line(rest)));
    has_tags = !line.starts_with('#') && has_quoted_tag(line);
  }
  std::vector<ListedUrl> urls;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const auto line = without_padding(take_line(text));
    if (line.empty() || line.starts_with('#')) continue;
    urls.push_back(line.starts_with('{') ? ListedUrl{number, std::string{line}}
                                         : url_in(without_remark(line), number, has_tags));
  }
  return urls;
}

}  // namespace

bool is_opml(std::string_view text) {
  const auto start = lower_case(trimmed(text).substr(0, 4096));
  return (start.starts_with('<') && !start.starts_with("<http")) ||
         (!start.starts_with('{') && contains(start, "<opml"));
}

Result<std::vector<ListedUrl>> parse_subscriptions(std::string_view bytes) {
  const auto text = to_utf8(std::string{bytes}, {});
  const auto start = lower_case(trimmed(text).substr(0, 4096));
  if (start.empty()) return fail(ErrorCode::bad_file, "the file is empty");
  if (const auto first = trimmed(std::string_view{start}.substr(1));
      start.starts_with('[') && (first.starts_with('{') || first.starts_with('"'))) {
    return fail(ErrorCode::bad_file,
                "it is a JSON array; write one object a line, as `jq -c '.[]'` does");
  }
  return is_opml(text) ? read_opml(text) : read_url_list(text);
}

Result<std::vector<ListedUrl>> parse_opml(std::string_view bytes) {
  return read_opml(to_utf8(std::string{bytes}, {}));
}

std::string opml_start() {
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
         "<opml version=\"2.0\">\n"
         "  <head><title>Subscriptions</title></head>\n"
         "  <body>\n";
}

std::string opml_outline(std::string_view url, std::string_view title, std::string_view site_url) {
  std::string outline = "    <outline type=\"rss\"";
  append_attribute(outline, "text", title.empty() ? url : title);
  if (!title.empty()) append_attribute(outline, "title", title);
  append_attribute(outline, "xmlUrl", url);
  if (!site_url.empty()) append_attribute(outline, "htmlUrl", site_url);
  return outline + "/>\n";
}

std::string opml_end() {
  return "  </body>\n</opml>\n";
}

}  // namespace serene
