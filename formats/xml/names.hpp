#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace serene {

// What follows the prefix, if there is one.
std::string_view local_name(std::string_view name);

// Gives elements the names that XmlElement describes. Expat's own namespace processing refuses an
// undeclared prefix, which feeds often have; here it stands for itself.
class XmlNames {
 public:
  // Takes note of an xmlns or xmlns:prefix attribute of an element at that depth, the root's being
  // 0.
  void declare(std::string_view attribute, std::string_view uri, std::size_t depth);
  void leave(std::size_t depth);
  std::size_t declarations() const { return bindings_.size(); }
  // A hash of all that decides how a name is read.
  std::uint64_t in_force() const;

  // The first name asked for must be the root's.
  std::string name_of(std::string_view written);

 private:
  struct Binding {
    std::string written;
    std::string usual;
    std::size_t depth;
    std::uint64_t hash;  // of it and those before it
  };

  std::vector<Binding> bindings_;
  std::string own_prefix_;
  std::uint64_t own_hash_ = 0;
  bool past_root_ = false;
};

}  // namespace serene
