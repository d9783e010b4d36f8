#include "formats/feed/media_rss.hpp"

#include <algorithm>

#include "formats/feed/readers.hpp"
#include "formats/html/pictures.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::size_t most_pictures = 100;

// The widest of those offered, or the first.
struct Widest {
  Enclosure file;
  std::uint64_t width = 0;

  void offer(const Enclosure& candidate, const XmlElement& element) {
    const auto candidate_width = whole_number(element.attribute("width")).value_or(0);
    if (candidate.url.empty() || (!file.url.empty() && candidate_width <= width)) return;
    file = candidate;
    width = candidate_width;
  }
};

// What Media RSS says of an item, at whichever level of <media:group> and <media:content>.
class Media {
 public:
  explicit Media(Item& item) : item_{item} {}

  void read(const XmlElement& parent) {
    for (const auto& element : parent.children) {
      if (!element.name.starts_with("media:")) continue;
      if (element.name == "media:content") read_content(element, parent);
      if (element.name == "media:thumbnail") thumbnail_.offer({url_of(element)}, element);
      if (element.name == "media:title") fill(item_.title, element);
      if (element.name == "media:description") fill(item_.summary, element);
      read(element);
    }
  }

  void conclude() {
    const auto& image = picture_.file.url.empty() ? thumbnail_ : picture_;
    item_.image_url = image.file.url;
    item_.image_is_small = is_small(image.width);
    if (pictures_.size() < 2) return;
    for (auto& picture : pictures_) item_.pictures.push_back(std::move(picture.sizes.file));
  }

 private:
  struct Picture {
    const XmlElement* group = nullptr;
    std::uint64_t path = 0;  // a hash of its URL without the query
    Widest sizes;
  };

  static void fill(RawText& text, const XmlElement& element) {
    if (text.text.empty()) text = text_in(element, RawText::Kind::undeclared);
  }

  std::string url_of(const XmlElement& element) const {
    return link_at(element, {"url"}, item_.feed_url);
  }

  void read_content(const XmlElement& element, const XmlElement& parent) {
    Enclosure file{url_of(element), lower_case(element.attribute("type")),
                   whole_number(element.attribute("filesize"))};
    const auto medium = element.attribute("medium");
    const bool playable = medium == "audio" || medium == "video" ||
                          file.type.starts_with("audio/") || file.type.starts_with("video/");
    const bool has_size_only = medium.empty() && file.type.empty() &&
                               !element.attribute("width").empty() &&
                               element.attribute("duration").empty();
    if (playable) return add_enclosure(item_, std::move(file));
    // WordPress lists the author's portrait first.
    if (file.url.empty() || contains(file.url, "gravatar.com/avatar")) return;
    if (medium != "image" && !has_size_only && !is_picture(file)) return;
    picture_.offer(file, element);
    add_picture(file, element, parent.name == "media:group" ? &parent : nullptr);
  }

  // The sizes of one picture share a group, or differ only in their width and their query.
  void add_picture(const Enclosure& file, const XmlElement& element, const XmlElement* group) {
    const auto path = stable_hash(std::string_view{file.url}.substr(0, file.url.find('?')));
    const auto width = whole_number(element.attribute("width")).value_or(0);
    const auto same = std::ranges::find_if(pictures_, [&](const Picture& known) {
      return (group != nullptr && known.group == group) ||
             (known.sizes.width != width && known.path == path);
    });
    if (same != pictures_.end()) return same->sizes.offer(file, element);
    if (pictures_.size() < most_pictures) pictures_.push_back({group, path, {file, width}});
  }

  Item& item_;
  Widest picture_;
  Widest thumbnail_;
  std::vector<Picture> pictures_;
};

}  // namespace

void read_media_rss(const XmlElement& element, Item& item) {
  Media media{item};
  media.read(element);
  media.conclude();
}

}  // namespace serene
