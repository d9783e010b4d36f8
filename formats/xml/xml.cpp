#include "formats/xml/xml.hpp"

#define XML_DTD  // declares Expat's bound on entity expansion
#include <expat.h>
#include <fmt/core.h>

#include <memory>
#include <new>
#include <optional>
#include <utility>

#include "formats/text/markup.hpp"
#include "formats/text/references.hpp"
#include "formats/text/scan.hpp"
#include "formats/xml/names.hpp"
#include "formats/xml/repair.hpp"
#include "model/promises.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::size_t element_limit = 2'000'000;
constexpr std::size_t declaration_limit = 256;
constexpr std::size_t entity_limit = 512;  // twice what it takes to declare all of HTML 4's
constexpr float entity_growth_limit = 2;
constexpr std::size_t entity_growth_allowance = 1'000'000;

// Expat 2.9 deprecates the shorter names.
#if XML_MAJOR_VERSION > 2 || XML_MINOR_VERSION >= 9
constexpr auto line_of_event = XML_GetCurrentLineNumber64;
constexpr auto start_of_event = XML_GetCurrentByteIndex64;
constexpr auto size_of_event = XML_GetCurrentByteCount64;
#else
constexpr auto line_of_event = XML_GetCurrentLineNumber;
constexpr auto start_of_event = XML_GetCurrentByteIndex;
constexpr auto size_of_event = XML_GetCurrentByteCount;
#endif

// Elements whose children are a publisher's HTML and not the feed's structure.
bool is_prose(std::string_view name) {
  return is_one_of(name, {"title", "description", "summary", "content", "content:encoded",
                          "xhtml:body", "atom:summary", "atom:content", "itunes:summary",
                          "media:description", "dc:description", "dc:creator", "subtitle"});
}

bool declares_xhtml(const XmlElement& element) {
  const auto mode = element.attribute("mode");
  return element.name == "xhtml:body" ||
         (contains(element.attribute("type"), "xhtml") && (mode.empty() || mode == "xml"));
}

class TreeBuilder {
 public:
  TreeBuilder(BaseUrl document_url, ElementSink* sink)
      : document_url_{std::move(document_url)}, sink_{sink} {
    if (sink_ != nullptr) sink_->restart();
    if (!expat_) throw std::bad_alloc{};
    auto* parser = expat_.get();
    XML_SetUserData(parser, this);
    XML_SetElementHandler(
        parser,
        [](void* data, const char* name, const char** pairs) { self(data).on_start(name, pairs); },
        [](void* data, const char* name) { self(data).on_end(name); });
    XML_SetCharacterDataHandler(parser, [](void* data, const char* text, int length) {
      self(data).on_text({text, static_cast<std::size_t>(length)});
    });
    // No external DTD is ever loaded (R16). The one that feeds name declares HTML's entities.
    XML_SetSkippedEntityHandler(parser, [](void* data, const char* name, int /*is_parameter*/) {
      self(data).on_text(html_entity(name));
    });
    XML_SetAttlistDeclHandler(
        parser, [](void* data, const char*, const char*, const char*, const char*, int) {
          self(data).within(++self(data).declared_attributes_, declaration_limit,
                            "attribute declarations");
        });
    // A long chain of entities, each naming the one before, overflows the stack of an older Expat.
    XML_SetEntityDeclHandler(parser, [](void* data, const char*, int, const char*, int, const char*,
                                        const char*, const char*, const char*) {
      self(data).within(++self(data).declared_entities_, entity_limit, "entity declarations");
    });
    XML_SetBillionLaughsAttackProtectionMaximumAmplification(parser, entity_growth_limit);
    XML_SetBillionLaughsAttackProtectionActivationThreshold(parser, entity_growth_allowance);
  }

  Result<XmlElement> build(std::string_view text, bool is_as_written) {
    if (is_as_written) written_ = text;
    // Expat copies what it is given, so it gets a large document in pieces.
    constexpr std::size_t piece_size = 2'000'000;
    auto status = XML_STATUS_OK;
    for (bool last = false; !last && status == XML_STATUS_OK;) {
      const auto piece = text.substr(0, piece_size);
      text.remove_prefix(piece.size());
      last = text.empty();
      status = XML_Parse(expat_.get(), piece.data(), static_cast<int>(piece.size()), last ? 1 : 0);
    }
    if (excess_) return fail(ErrorCode::too_large, *excess_);
    if (status == XML_STATUS_OK) return std::move(root_);
    const auto code = XML_GetErrorCode(expat_.get());
    if (code == XML_ERROR_AMPLIFICATION_LIMIT_BREACH) {
      return fail(ErrorCode::too_large, "its XML entities expand it to over twice its size");
    }
    return fail(ErrorCode::not_a_feed,
                fmt::format("line {}: {}", current_line(), XML_ErrorString(code)));
  }

 private:
  static TreeBuilder& self(void* data) { return *static_cast<TreeBuilder*>(data); }

  std::size_t current_line() const { return line_of_event(expat_.get()); }

  bool within(std::size_t count, std::size_t limit, std::string_view what) {
    if (count > limit) refuse(fmt::format("its XML has more than {} {}", limit, what));
    return !excess_;
  }

  void refuse(std::string excess) {
    if (excess_) return;
    excess_ = std::move(excess);
    XML_StopParser(expat_.get(), XML_FALSE);
  }

  void on_start(std::string_view name, const char** pairs) {
    if (!within(open_.size() + depth_in_prose_ + 1, promised::xml_depth, "levels of nesting"))
      return;
    // Defaults from a DTD come last, and are left out: each element would hold a copy.
    const auto* const* end = pairs + XML_GetSpecifiedAttributeCount(expat_.get());
    if (in_prose_) {
      write_start_tag(name, pairs, end);
    } else if (within(++elements_, element_limit, "elements")) {
      open_element(name, pairs, end);
    }
  }

  void open_element(std::string_view name, const char* const* pair, const char* const* end) {
    auto& element = open_.empty() ? root_ : open_.back()->children.emplace_back();
    if (!open_.empty()) element.base = open_.back()->base;
    for (; pair != end; pair += 2) {
      const std::string_view attribute = pair[0];
      if (attribute == "xmlns" || attribute.starts_with("xmlns:")) {
        names_.declare(attribute, pair[1], open_.size());
      } else if (attribute == "xml:base") {
        element.base = base_url(pair[1], element.base ? element.base : document_url_);
      } else {
        element.attributes.emplace_back(lower_case(attribute), pair[1]);
      }
    }
    within(names_.declarations(), declaration_limit, "namespaces in force");
    element.name = names_.name_of(name);
    if (element.name == "outline") element.line = current_line();
    if (element.name == "item" || element.name == "entry") element.children.reserve(8);
    in_prose_ = is_prose(element.name);
    in_xhtml_ = in_prose_ && declares_xhtml(element);
    open_.push_back(&element);
    starts_.push_back(start_of_event(expat_.get()));
  }

  void write_start_tag(std::string_view name, const char* const* pair, const char* const* end) {
    ++depth_in_prose_;
    auto& outer = *open_.back();
    if (in_xhtml_ && !outer.has_markup) append_escaped(outer.text, std::exchange(outer.text, {}));
    outer.has_markup = true;
    outer.text.append("<").append(local_name(name));
    for (; pair != end; pair += 2) {
      if (depth_in_prose_ == 1 && std::string_view{pair[0]} == "xml:base") {
        outer.base = base_url(pair[1], outer.base ? outer.base : document_url_);
      }
      append_attribute(outer.text, pair[0], pair[1]);
    }
    outer.text += '>';
  }

  void on_end(std::string_view name) {
    if (excess_) return;
    if (depth_in_prose_ > 0) {
      --depth_in_prose_;
      name = local_name(name);
      if (!is_void_element(name)) open_.back()->text.append("</").append(name).append(">");
      return;
    }
    in_prose_ = in_xhtml_ = false;
    const auto taken = sink_ != nullptr && open_.size() > 1 ? sink_->take(open_) : false;
    if (!taken) return refuse(taken.error().message);
    open_.pop_back();
    names_.leave(open_.size());
    if (*taken) leave_to_sink();
    starts_.pop_back();
  }

  void leave_to_sink() {
    auto& parent = *open_.back();
    parent.children.pop_back();
    if (written_.empty() || declared_entities_ + declared_attributes_ > 0) return;
    const auto end = start_of_event(expat_.get()) + size_of_event(expat_.get());
    if (std::exchange(hashed_base_, parent.base) != parent.base)
      base_hash_ = parent.base ? stable_hash(parent.base->text()) : 0;
    sink_->note_written(written_.substr(starts_.back(), end - starts_.back()),
                        names_.in_force() ^ base_hash_);
  }

  void on_text(std::string_view text) {
    if (excess_ || open_.empty()) return;
    auto& element = *open_.back();
    // What claims to be XHTML but has no elements is escaped HTML.
    if ((in_xhtml_ && element.has_markup) || depth_in_prose_ > 0) {
      append_escaped(element.text, text);
    } else if (element.children.empty()) {
      element.text += text;
    }
  }

  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> expat_{XML_ParserCreate("UTF-8"),
                                                                      XML_ParserFree};
  BaseUrl document_url_;
  ElementSink* sink_;
  XmlNames names_;
  XmlElement root_;
  std::vector<XmlElement*> open_;
  std::string_view written_;
  BaseUrl hashed_base_;
  std::uint64_t base_hash_ = 0;
  std::vector<XML_Index> starts_;  // of the open elements
  bool in_prose_ = false;
  bool in_xhtml_ = false;
  std::size_t depth_in_prose_ = 0;
  std::size_t elements_ = 0;
  std::size_t declared_attributes_ = 0;
  std::size_t declared_entities_ = 0;
  std::optional<std::string> excess_;  // the limit that was passed
};

}  // namespace

std::string_view XmlElement::attribute(std::string_view attribute_name) const {
  for (const auto& [key, value] : attributes) {
    if (key == attribute_name) return trimmed(value);
  }
  return {};
}

const XmlElement& XmlElement::child(std::string_view child_name) const {
  static const XmlElement missing;
  for (const auto& element : children) {
    if (element.name == child_name) return element;
  }
  return missing;
}

std::string_view XmlElement::text_of(std::string_view child_name) const {
  return trimmed(child(child_name).text);
}

Result<XmlDocument> parse_xml(std::string_view text, const BaseUrl& document_url,
                              ElementSink* sink) {
  auto root = TreeBuilder{document_url, sink}.build(text, /*is_as_written=*/true);
  if (root && root->name == "html") root = fail(ErrorCode::not_a_feed, "the enclosing <html>");
  if (root) return XmlDocument{std::move(*root), {}};
  if (root.error().code == ErrorCode::too_large) return fail(root.error());

  const auto fault = root.error().message;
  const auto repaired = repair_xml(text);
  if (!repaired) return fail(repaired.error());
  root = TreeBuilder{document_url, sink}.build(*repaired, /*is_as_written=*/false);
  if (root) return XmlDocument{std::move(*root), {"repaired broken XML, first at " + fault}};
  if (root.error().code == ErrorCode::too_large) return fail(root.error());
  return fail(ErrorCode::not_a_feed, "its XML is broken beyond repair at " + root.error().message);
}

}  // namespace serene
