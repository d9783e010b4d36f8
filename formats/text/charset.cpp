#include "formats/text/charset.hpp"

#include <unicode/unistr.h>

#include <unicode/ustring.h>
#include <array>
#include <map>

#include "formats/text/scan.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// The first value of `name=value` or `name="value"`.
std::string parameter(std::string_view text, std::string_view name) {
  const auto lower = lower_case(text.substr(0, declaration_reach));
  std::string_view rest = lower;
  take_through(rest, name);
  take_while(rest, is_space);
  if (!take(rest, "=")) return {};
  take_while(rest, [](char letter) { return is_space(letter) || is_quote(letter); });
  return std::string{rest.substr(0, rest.find_first_of("\"';, ?/"))};
}

// Browsers read several labels as a larger charset, and so publishers mean that one.
std::string charset_labelled(const std::string& label) {
  static const std::map<std::string_view, std::string_view> supersets{
      {"ISO-8859-1", "windows-1252"},
      {"US-ASCII", "windows-1252"},
      {"ISO-8859-9", "windows-1254"},
      {"TIS-620", "windows-874"},
      {"GB2312", "gb18030"},
      {"GBK", "gb18030"},
      {"GB_2312-80", "gb18030"},
      {"EUC-KR", "windows-949"},
      {"KS_C_5601-1987", "windows-949"},
      {"Big5", "Big5-HKSCS"},
      {"UTF-16", "UTF-16LE"}};
  UErrorCode status = U_ZERO_ERROR;
  const char* name = ucnv_getAlias(label.c_str(), 0, &status);
  if (name == nullptr) return label.starts_with("x-") ? charset_labelled(label.substr(2)) : "";
  for (const char* standard : {"MIME", "IANA"}) {
    const char* standard_name = ucnv_getStandardName(label.c_str(), standard, &status);
    if (standard_name == nullptr) continue;
    const auto superset = supersets.find(standard_name);
    if (superset != supersets.end()) return std::string{superset->second};
  }
  const icu::LocalUConverterPointer installed{ucnv_open(name, &status)};
  return installed.isValid() ? name : "";
}

// We have just read the label as ASCII, so the document is not in a wider charset.
std::string charset_declared_as(const std::string& label) {
  const auto charset = charset_labelled(label);
  return charset.starts_with("UTF-") ? "UTF-8" : charset;
}

std::string xml_charset(std::string_view start) {
  take_through(start, "<?xml");
  return charset_declared_as(parameter(take_through(start, ">"), "encoding"));
}

std::string html_charset(std::string_view start) {
  const auto lower = lower_case(start);
  for (std::string_view rest = lower; !rest.empty();) {
    take_through(rest, "<meta");
    auto charset = charset_declared_as(parameter(take_through(rest, ">"), "charset"));
    if (!charset.empty()) return charset;
  }
  return xml_charset(start);
}

std::string first_charset(std::string_view start, std::string_view content_type,
                          std::string (*declared_in)(std::string_view)) {
  UErrorCode status = U_ZERO_ERROR;
  const auto head = std::string{start.substr(0, 4)};
  const char* marked =
      ucnv_detectUnicodeSignature(head.data(), static_cast<int>(head.size()), nullptr, &status);
  if (marked != nullptr) return marked;
  auto charset = charset_labelled(parameter(content_type, "charset"));
  if (charset.empty()) charset = declared_in(start.substr(0, declaration_reach));
  return charset.empty() ? "UTF-8" : charset;
}

}  // namespace

std::string charset_of(std::string_view start, std::string_view content_type) {
  return first_charset(start, content_type, xml_charset);
}

std::string page_charset_of(std::string_view start, std::string_view content_type) {
  return first_charset(start, content_type, html_charset);
}

CharsetDecoder::CharsetDecoder(const std::string& charset) {
  UErrorCode status = U_ZERO_ERROR;
  converter_.adoptInstead(ucnv_open(charset.c_str(), &status));
  if (converter_.isNull()) throw Failure{ErrorCode::unavailable, "ICU cannot read " + charset};
}

std::string CharsetDecoder::decode(std::string_view piece, bool last) {
  std::string text;
  icu::UnicodeString wide;
  const char* next = piece.data();
  const char* const end = next + piece.size();
  UErrorCode status = U_BUFFER_OVERFLOW_ERROR;
  while (status == U_BUFFER_OVERFLOW_ERROR) {
    status = U_ZERO_ERROR;
    std::array<UChar, 4096> buffer{};
    UChar* filled = buffer.data();
    ucnv_toUnicode(converter_.getAlias(), &filled, buffer.data() + buffer.size(), &next, end,
                   nullptr, static_cast<UBool>(last), &status);
    wide.append(buffer.data(), static_cast<int>(filled - buffer.data()));
    // A character may be cut in two at the end of the buffer.
    const auto whole =
        wide.length() -
        (status == U_BUFFER_OVERFLOW_ERROR && U16_IS_LEAD(wide[wide.length() - 1]) ? 1 : 0);
    wide.tempSubString(0, whole).toUTF8String(text);
    wide.remove(0, whole);
  }
  if (at_start_ && !text.empty()) {
    at_start_ = false;
    if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  }
  return text;
}

std::string to_utf8(std::string bytes, std::string_view content_type) {
  const auto charset = charset_of(bytes, content_type);
  // With no room for its output, this only checks the input.
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, bytes.data(), static_cast<std::int32_t>(bytes.size()),
                &status);
  if (charset != "UTF-8" || status == U_INVALID_CHAR_FOUND) {
    return CharsetDecoder{charset}.decode(std::string{std::move(bytes)}, true);
  }
  if (bytes.starts_with(byte_order_mark)) bytes.erase(0, byte_order_mark.size());
  return bytes;
}

std::string referenced_character(char32_t code) {
  const auto byte = static_cast<char>(code);
  const auto character = code >= 0x80 && code < 0xA0
                             ? icu::UnicodeString{&byte, 1, "windows-1252"}
                             : icu::UnicodeString{static_cast<UChar32>(code)};
  std::string text;
  return character.toUTF8String(text);
}

}  // namespace serene
