#include <iostream>

#include "packaging/reference.hpp"
#include "util/files.hpp"
#include "web/api/openapi.hpp"

int main(int count, char** words) {
  if (count != 5) {
    std::cerr << "Usage: write_reference MANUAL COMPLETION OPENAPI SETTINGS\n";
    return 2;
  }
  serene::write_file(words[1], serene::manual_page());
  serene::write_file(words[2], serene::bash_completion());
  serene::write_file(words[3], serene::dump(serene::openapi_document()));
  serene::write_file(words[4], serene::settings_reference());
}
