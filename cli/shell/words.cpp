#include "cli/shell/words.hpp"

#include <histedit.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <set>
#include <sstream>

#include "cli/command_table.hpp"
#include "util/text.hpp"
#include "util/url.hpp"

namespace serene {
namespace {

using Words = std::vector<std::string>;

Words split_at_spaces(std::string_view text) {
  std::istringstream input{std::string{text}};
  return {std::istream_iterator<std::string>{input}, {}};
}

// The words that can follow `before` in a command's name.
void add_command_words(const Words& before, std::set<std::string>& offers) {
  for (const auto* spec : commands_at(Place::shell)) {
    const auto name = split_at_spaces(spec->name);
    if (name.size() > before.size() && std::equal(before.begin(), before.end(), name.begin())) {
      offers.insert(name[before.size()]);
    }
  }
}

const CommandSpec* command_in(const Words& words) {
  if (words.empty()) return nullptr;
  const auto* spec = words.size() > 1 ? find_command(words[0] + " " + words[1]) : nullptr;
  return spec != nullptr ? spec : find_command(words[0]);
}

// The parameter whose value comes next, if any does.
const Parameter* parameter_after(const CommandSpec& spec, const Words& before) {
  for (const auto& parameter : spec.parameters) {
    const bool next = parameter.is_positional()
                          ? before.size() == split_at_spaces(spec.name).size()
                          : parameter.form != Form::flag &&
                                before.back() == "--" + std::string{parameter.option_name()};
    if (next) return &parameter;
  }
  return nullptr;
}

void add_values(const Parameter& parameter, const Words& recent, std::set<std::string>& offers) {
  for (const auto choice : parameter.choices) offers.emplace(choice);
  for (const auto& line : recent) {
    for (const auto& word : split_at_spaces(line)) {
      const auto url = Url::parse(word);
      if (url && parameter.placeholder == "URL") offers.insert(word);
      if (url && parameter.placeholder == "HOST") offers.insert(url->host());
    }
  }
}

void add_options(const std::vector<Parameter>& parameters, std::set<std::string>& offers) {
  for (const auto& parameter : parameters) {
    if (!parameter.is_positional()) offers.insert("--" + std::string{parameter.option_name()});
  }
}

}  // namespace

std::vector<std::string> split_words(std::string_view line) {
  const std::string text{trimmed(line)};
  if (text.starts_with('#')) return {};
  const std::unique_ptr<Tokenizer, decltype(&tok_end)> tokenizer{tok_init(nullptr), tok_end};
  int count = 0;
  const char** words = nullptr;
  if (tok_str(tokenizer.get(), text.c_str(), &count, &words) != 0) {
    throw Failure{ErrorCode::usage, "a quote is left open; write \\' or \\\" for the mark itself"};
  }
  return {words, words + count};
}

Completion complete(std::string_view line, const std::vector<std::string>& recent) {
  const auto start = line.rfind(' ') + 1;
  Completion completion{std::string{line.substr(start)}};
  auto before = split_at_spaces(line.substr(0, start));
  std::set<std::string> offers;
  if (before.empty()) offers = {"exit", "help"};
  const bool after_help = !before.empty() && before.front() == "help";
  if (after_help) before.erase(before.begin());
  add_command_words(before, offers);

  if (const auto* spec = after_help ? nullptr : command_in(before)) {
    const auto* parameter = parameter_after(*spec, before);
    if (completion.typed.starts_with('-') || (parameter == nullptr && offers.empty())) {
      add_options(spec->parameters, offers);
      add_options(common_options(Place::shell), offers);
    } else if (parameter != nullptr) {
      add_values(*parameter, recent, offers);
      completion.file = parameter->placeholder == "FILE" || parameter->placeholder == "DIR";
    }
  }
  std::ranges::copy_if(offers, std::back_inserter(completion.words),
                       [&](const auto& offer) { return offer.starts_with(completion.typed); });
  return completion;
}

}  // namespace serene
