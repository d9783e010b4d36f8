#include "formats/feed/rebase.hpp"

#include <fmt/core.h>

#include <map>
#include <vector>

#include "formats/text/charset.hpp"
#include "formats/text/cleanup.hpp"
#include "formats/text/links.hpp"
#include "formats/text/scan.hpp"
#include "formats/xml/tags.hpp"
#include "util/compression.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::size_t longest_content_type = 255;

bool is_relative(std::string_view link) {
  const auto scheme = take_while(link, [](char letter) {
    return is_letter(letter) || is_digit(letter) || contains("+-.", {&letter, 1});
  });
  return scheme.empty() ? !link.empty() : !link.starts_with(':');
}

// The URL without what would need escaping in XML, a CDATA section or JSON, but for its "&".
std::string inert(std::string_view url) {
  std::string text;
  for (const char letter : url) {
    text +=
        contains(R"("'<>\)", {&letter, 1}) ? fmt::format("%{:02X}", letter) : std::string{letter};
  }
  return text;
}

// What makes a relative link absolute when it is put in front. The link itself need not be decoded.
std::string start_for(std::string_view link, const Url& base) {
  if (link.starts_with("//") || link.starts_with(R"(\/\/)"))
    return base.secure() ? "https:" : "http:";
  if (link.starts_with('/') || link.starts_with('\\')) return base.origin();
  if (link.starts_with('#')) return inert(base.text());
  const auto path = base.path();
  return base.origin() + inert(link.starts_with('?') ? path : path.substr(0, path.rfind('/') + 1));
}

// The HTML may be escaped, or in a CDATA section.
bool has_relative_link(std::string_view html) {
  for (auto at = html.find('='); at != std::string_view::npos; at = html.find('=', at + 1)) {
    const auto ends_with = [before = html.substr(0, at)](std::string_view name) {
      return before.size() >= name.size() &&
             equals_ignoring_case(before.substr(before.size() - name.size()), name);
    };
    if (std::ranges::none_of(std::array{"href", "src", "srcset", "poster"}, ends_with)) continue;
    const auto start = with_references_read(with_references_read(html.substr(at + 1, 64)));
    std::string_view link = start;
    take_while(link, [](char letter) { return is_quote(letter) || is_space(letter); });
    if (is_relative(link)) return true;
  }
  return false;
}

class Insertions {
 public:
  // Every link repeats its base, so a small document could otherwise fill the memory.
  explicit Insertions(std::string_view document)
      : document_{document}, room_{document.size() + 1'000'000} {}

  bool has_room() const { return room_ > 0; }

  void add(const char* place, const std::string& text) {
    constexpr std::size_t overhead = 100;
    if (!has_room()) return;
    room_ -= std::min(room_, text.size() + overhead);
    texts_[place - document_.data()] += text;
  }

  std::string applied() const {
    std::string result;
    std::size_t done = 0;
    for (const auto& [place, text] : texts_) {
      result.append(document_.substr(done, place - done)).append(text);
      done = place;
    }
    return result.append(document_.substr(done));
  }

 private:
  std::string_view document_;
  std::size_t room_;
  std::map<std::size_t, std::string> texts_;
};

void rebase_json(std::string_view rest, const BaseUrl& url, Insertions& insertions) {
  auto site = url;
  std::string_view previous;
  for (auto between = take_through(rest, "\""); !rest.empty(); between = take_through(rest, "\"")) {
    bool escaped = false;
    const auto text = take_while(rest, [&](char letter) {
      const bool goes_on = escaped || letter != '"';
      escaped = !escaped && letter == '\\';
      return goes_on;
    });
    take(rest, "\"");
    const auto key = std::exchange(previous, text);
    if (trimmed(between) != ":" || !is_one_of(key, {"home_page_url", "url", "external_url", "image",
                                                    "banner_image", "icon", "favicon", "avatar"}))
      continue;
    if (is_relative(text) && insertions.has_room())
      insertions.add(text.begin(), start_for(text, *site));
    if (key != "home_page_url") continue;
    std::string plain{text};
    std::erase(plain, '\\');
    site = base_url(plain, url);
  }
}

// Readers resolve a link against the feed's site link, and one in content against its entry's.
class XmlRebasing {
 public:
  XmlRebasing(BaseUrl url, Insertions& insertions)
      : url_{std::move(url)}, insertions_{insertions} {}

  void read(std::string_view rest) {
    while (const auto tag = take_tag(rest)) {
      const auto name = lower_case(tag->name);
      const bool is_item = is_one_of(name, {"item", "entry"});
      if (is_item) end_item();
      if (!insertions_.has_room()) return;
      if (tag->is_end) continue;
      if (is_item) item_ = Item{rest.begin()};
      if (name == "channel" || name == "feed") feed_start_ = rest.data();
      is_atom_ |= name == "feed";
      read_element(*tag, name, rest);
    }
    end_item();
    if (needs_site_link_ && !site_ && feed_start_ != nullptr) add_link(feed_start_, *url_);
  }

 private:
  struct Link {
    std::string_view written;
    bool in_cdata = false;
    const char* after_name = nullptr;  // of its element, unless that has an xml:base

    std::string meant() const {
      return std::string{
          without_padding(in_cdata ? std::string{written} : with_references_read(written))};
    }
  };

  struct Item {
    const char* start = nullptr;
    BaseUrl base;  // from its xml:base
    BaseUrl link;
    BaseUrl permalink;  // a relative one, in its GUID
    std::optional<std::pair<Link, BaseUrl>> relative_link;
    bool has_id = false;
    std::vector<const char*> contents;  // where each that has a relative link takes an attribute
  };

  static std::string escaped(std::string_view url) {
    std::string text;
    for (const char letter : url) text += letter == '&' ? "&amp;" : std::string{letter};
    return text;
  }

  BaseUrl declared_base() const { return item_ && item_->base ? item_->base : feed_base_; }
  BaseUrl base() const {
    if (auto declared = declared_base()) return declared;
    return site_ ? site_ : url_;
  }

  void complete(const Link& link, const BaseUrl& from) {
    const auto meant = link.meant();
    if (!is_relative(meant)) return;
    const auto start = start_for(meant, *from);
    insertions_.add(link.written.begin(), link.in_cdata ? start : escaped(start));
  }

  void declare_base(const char* after_name, const BaseUrl& from) {
    insertions_.add(after_name, " xml:base=\"" + escaped(inert(from->text())) + "\"");
  }

  void add_link(const char* place, const Url& url) {
    const auto text = escaped(inert(url.text()));
    insertions_.add(place,
                    is_atom_ ? "<link href=\"" + text + "\"/>" : "<link>" + text + "</link>");
  }

  // Gives the base of the element's own links.
  BaseUrl read_base(const XmlTag& tag, const std::string& name) {
    const auto written = tag.attribute("xml:base");
    if (!written) return base();
    const auto outer = declared_base();
    if (!outer) complete({*written}, url_);
    auto own = base_url(Link{*written}.meant(), outer ? outer : url_);
    if (is_one_of(name, {"rss", "rdf:rdf", "channel", "feed"})) feed_base_ = own;
    if (item_ && is_one_of(name, {"item", "entry"})) item_->base = own;
    return own;
  }

  void read_element(const XmlTag& tag, const std::string& name, std::string_view& rest) {
    const auto from = read_base(tag, name);
    const auto* const after_name =
        tag.attribute("xml:base") ? nullptr : tag.name.data() + tag.name.size();
    const bool is_link = (name == "link" || name.ends_with(":link")) &&
                         tag.attribute("rel").value_or("alternate") == "alternate";
    const auto read_link = [&](const Link& link) {
      is_link ? read_main_link(link, from) : complete(link, from);
    };
    for (const auto* attribute : {"href", "url", "src"})
      read_link({tag.attribute(attribute).value_or(""), false, after_name});
    if (tag.is_empty) return;

    if (is_one_of(name, {"description", "content:encoded", "content", "summary"})) {
      const auto html = take_content(rest, tag.name);
      if (item_ && after_name != nullptr && !declared_base() && has_relative_link(html))
        item_->contents.push_back(after_name);
      return;
    }
    auto inside = rest;
    take_while(inside, is_space);
    const bool in_cdata = take(inside, "<![CDATA[");
    const Link text{trimmed(take_through(inside, in_cdata ? "]]>" : "<")), in_cdata, after_name};
    if (is_one_of(name, {"link", "comments", "icon", "logo", "url", "uri"})) read_link(text);
    if (!item_ || text.written.empty() || !is_one_of(name, {"guid", "id"})) return;
    item_->has_id = true;
    if (name == "guid" && text.written.starts_with('/') && tag.attribute("isPermaLink") != "false")
      item_->permalink = base_url(text.meant(), from);
  }

  // The link of an item, or the feed's site link.
  void read_main_link(const Link& link, const BaseUrl& from) {
    const auto meant = link.meant();
    auto& first = item_ ? item_->link : site_;
    if (meant.empty() || first) return complete(link, from);
    first = base_url(meant, from);
    if (!item_) return complete(link, from);
    if (is_relative(meant)) item_->relative_link = {link, from};
  }

  void end_item() {
    if (!item_) return;
    if (!item_->link && item_->permalink) {
      item_->link = item_->permalink;
      add_link(item_->start, *item_->link);
    }
    for (const auto* content : item_->contents)
      declare_base(content, item_->link ? item_->link : base());
    // Not every reader heeds xml:base.
    needs_site_link_ |= !item_->link && !item_->contents.empty();
    if (item_->relative_link) {
      const auto& [link, from] = *item_->relative_link;
      // Without an ID, its link as it is written tells the item from others.
      if (item_->has_id) complete(link, from);
      if (!item_->has_id && link.after_name != nullptr) declare_base(link.after_name, from);
      needs_site_link_ |= !item_->has_id;
    }
    item_.reset();
  }

  BaseUrl url_;
  Insertions& insertions_;
  BaseUrl feed_base_;
  BaseUrl site_;
  std::optional<Item> item_;
  const char* feed_start_ = nullptr;
  bool is_atom_ = false;
  bool needs_site_link_ = false;
};

}  // namespace

std::string rebased(std::string_view bytes, std::string_view url) {
  Insertions insertions{bytes};
  const auto base = base_url(url);
  if (base && bytes.find('{') < bytes.find('<')) {
    rebase_json(bytes, base, insertions);
  } else if (base) {
    XmlRebasing{base, insertions}.read(bytes);
  }
  return insertions.applied();
}

MirroredDocument for_mirror(std::string_view bytes, std::string_view url,
                            std::string_view content_type) {
  const bool is_usable = !content_type.empty() && content_type.size() <= longest_content_type &&
                         printable(content_type) == content_type;
  std::string type{is_usable ? content_type : "application/xml"};
  std::string document;
  if (const auto charset = charset_of(bytes, content_type);
      !charset.starts_with("UTF-16") && !charset.starts_with("UTF-32")) {
    document = rebased(bytes, url);
  } else if (const auto text = to_utf8(std::string{bytes}, content_type), anew = rebased(text, url);
             anew == text) {
    document = bytes;
  } else {
    document = anew;
    if (document.starts_with("<?xml ")) document.erase(0, document.find('>') + 1);
    type = type.substr(0, type.find(';')) + "; charset=utf-8";
  }
  return {stable_hash(document) ^ stable_hash(type), document.size(), std::move(type),
          compressed(document)};
}

}  // namespace serene
