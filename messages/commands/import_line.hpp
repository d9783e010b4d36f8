#pragma once

#include "formats/lists/subscriptions.hpp"
#include "messages/commands/feeds.hpp"

namespace serene {

struct ImportLine {
  view::ImportedLine shown;  // with a message if there is no URL
  std::optional<Url> url;
  std::optional<ImportDetails> details;
};

// A URL, or an object of JSON Lines.
ImportLine read_import_line(const ListedUrl& listed);

}  // namespace serene
