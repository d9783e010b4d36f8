#include "formats/feed/rebase.hpp"

#include <fmt/core.h>

#include <map>
#include <vector>

#include "formats/text/charset.hpp"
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
    auto link = html.substr(at + 1, 32);
    if (take(link, "&")) take_through(link, ";");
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

  void add(const char* place, const std::string& text) {
    if (text.size() > room_) return;
    room_ -= text.size();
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
                                                    "banner_image", "icon", "favicon"}))
      continue;
    if (is_relative(text)) insertions.add(text.data(), start_for(text, *site));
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
      if (tag->is_end) continue;
      if (is_item) item_ = Item{};
      if (name == "channel") channel_start_ = rest.data();
      read_element(*tag, name, rest);
    }
    end_item();
    if (needs_site_link_ && !site_ && channel_start_ != nullptr)
      insertions_.add(channel_start_, "<link>" + escaped(inert(url_->text())) + "</link>");
  }

 private:
  struct Text {
    const char* after_name = nullptr;
    std::string_view link;
    bool in_cdata = false;
  };

  struct Item {
    BaseUrl base;  // from its xml:base
    BaseUrl link;
    std::optional<Text> relative_link;
    bool has_guid = false;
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

  void complete(std::string_view link, const BaseUrl& from, bool in_cdata = false) {
    if (!is_relative(link)) return;
    const auto start = start_for(link, *from);
    insertions_.add(link.data(), in_cdata ? start : escaped(start));
  }

  void declare_base(const char* after_name, const BaseUrl& from) {
    insertions_.add(after_name, " xml:base=\"" + escaped(inert(from->text())) + "\"");
  }

  void read_element(const XmlTag& tag, const std::string& name, std::string_view& rest) {
    const auto own_base = tag.attribute("xml:base");
    auto from = base();
    if (own_base) {
      const auto outer = declared_base();
      if (!outer) complete(*own_base, url_);
      from = base_url(*own_base, outer ? outer : url_);
      if (is_one_of(name, {"rss", "rdf:rdf", "channel", "feed"})) feed_base_ = from;
      if (is_one_of(name, {"item", "entry"})) item_->base = from;
    }
    for (const auto* attribute : {"href", "url", "src"})
      complete(tag.attribute(attribute).value_or(""), from);
    if (const auto href = tag.attribute("href");
        name == "link" && href && tag.attribute("rel").value_or("alternate") == "alternate")
      note_link(base_url(*href, from));
    if (tag.is_empty) return;

    const auto* const after_name = tag.name.data() + tag.name.size();
    if (is_one_of(name, {"description", "content:encoded", "content", "summary"})) {
      const auto html = take_content(rest, tag.name);
      if (item_ && !own_base && !declared_base() && has_relative_link(html))
        item_->contents.push_back(after_name);
    } else if (is_one_of(name, {"link", "guid", "comments", "icon", "logo", "url", "uri"})) {
      auto inside = rest;
      take_while(inside, is_space);
      const bool in_cdata = take(inside, "<![CDATA[");
      const auto link = trimmed(take_through(inside, in_cdata ? "]]>" : "<"));
      read_text(name, {own_base ? nullptr : after_name, link, in_cdata}, from);
    }
  }

  void read_text(const std::string& name, const Text& text, const BaseUrl& from) {
    if (text.link.empty()) return;
    if (item_ && name == "guid") item_->has_guid = true;
    if (name == "guid") return;
    if (item_ && name == "link" && is_relative(text.link)) {
      item_->relative_link = text;
    } else {
      complete(text.link, from, text.in_cdata);
    }
    if (name == "link") note_link(base_url(text.link, from));
  }

  void note_link(BaseUrl link) {
    auto& first = item_ ? item_->link : site_;
    if (!first) first = std::move(link);
  }

  void end_item() {
    if (!item_) return;
    for (const auto* content : item_->contents)
      declare_base(content, item_->link ? item_->link : base());
    if (const auto& text = item_->relative_link; text && item_->has_guid) {
      complete(text->link, base(), text->in_cdata);
    } else if (text) {
      // Without a GUID, its link as it is written tells the item from others.
      if (text->after_name != nullptr) declare_base(text->after_name, base());
      needs_site_link_ = true;
    }
    item_.reset();
  }

  BaseUrl url_;
  Insertions& insertions_;
  BaseUrl feed_base_;
  BaseUrl site_;
  std::optional<Item> item_;
  const char* channel_start_ = nullptr;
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
  } else if (const auto text = to_utf8(std::string{bytes}, content_type);
             (document = rebased(text, url)) == text) {
    document = bytes;
  } else {
    if (document.starts_with("<?xml ")) document.erase(0, document.find('>') + 1);
    type = type.substr(0, type.find(';')) + "; charset=utf-8";
  }
  return {stable_hash(document) ^ stable_hash(type), std::move(type), compressed(document)};
}

}  // namespace serene
