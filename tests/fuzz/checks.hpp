#pragma once

#include <string_view>

// What the targets demand of a reader's output. None of it uses the reader's own tables.
namespace serene::fuzz {

// Throws std::logic_error, with the rule and the text that broke it.
void require(bool holds, std::string_view rule, std::string_view text = {});

bool is_utf8(std::string_view text);

// UTF-8, trimmed, and with no control character.
bool is_one_line(std::string_view text);

// Empty, or http or https in visible ASCII.
bool is_link_or_missing(std::string_view url);

// Balanced, and with no element, attribute or scheme that could run code or restyle the page.
bool is_safe_html(std::string_view html);

}  // namespace serene::fuzz
