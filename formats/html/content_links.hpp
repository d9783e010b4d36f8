#pragma once

#include "formats/text/links.hpp"

namespace serene {

// Makes absolute the links in one text.
class ContentLinks {
 public:
  // Relative links start from `page`, if it is given, and else from `base`.
  ContentLinks(BaseUrl base, std::string_view page) : base_{std::move(base)}, page_{page} {}

  // An http or https URL, or "".
  std::string resource(std::string_view reference);
  // The same, or a mailto, tel or magnet link.
  std::string destination(std::string_view reference);

 private:
  BaseUrl base_;
  std::string_view page_;  // replaces base_ when first needed
};

}  // namespace serene
