#pragma once

#include <unicode/ucnv.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace serene {

// ICU's name for the charset of a document that begins with `start`: that of its byte order mark,
// else of the Content-Type, else of its XML declaration, else UTF-8. Labels mean what they mean
// to browsers, and an unknown one counts as none.
std::string charset_of(std::string_view start, std::string_view content_type);

// A document declares its charset within this many bytes.
constexpr std::size_t declaration_reach = 1024;

// As charset_of, for an HTML page, which may also declare its charset in a <meta> tag.
std::string page_charset_of(std::string_view start, std::string_view content_type);

// Makes valid UTF-8 of bytes that may arrive in pieces. What cannot be read becomes U+FFFD.
class CharsetDecoder {
 public:
  explicit CharsetDecoder(const std::string& charset);

  std::string decode(std::string_view piece, bool last);

 private:
  icu::LocalUConverterPointer converter_;
  bool at_start_ = true;
};

// A whole document as valid UTF-8, with no byte order mark.
std::string to_utf8(std::string bytes, std::string_view content_type);

constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

// The character that a numeric reference means to browsers, as UTF-8: 146 is a curly quote.
std::string referenced_character(char32_t code);

}  // namespace serene
