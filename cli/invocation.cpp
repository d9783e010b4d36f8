#include "cli/invocation.hpp"

#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>
#include <deque>
#include <filesystem>

#include "cli/help.hpp"
#include "formats/text/charset.hpp"
#include "util/files.hpp"
#include "util/suggestion.hpp"

namespace serene {
namespace {

template <class... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> message, Values&&... values) {
  throw Failure{ErrorCode::usage, fmt::format(message, std::forward<Values>(values)...)};
}

struct SortedWords {
  std::deque<std::string> positionals;
  std::vector<std::pair<std::string, std::string>> options;  // unknown ones too
};

// The options of all commands, since the command is not known until they are set apart.
std::map<std::string, bool> options_and_whether_they_take_a_value() {
  std::map<std::string, bool> options;
  const auto add = [&](const std::vector<Parameter>& parameters) {
    for (const auto& parameter : parameters) {
      if (parameter.is_positional()) continue;
      options.emplace(parameter.option_name(), parameter.form != Form::flag);
    }
  };
  add(common_options(Place::command_line));
  for (const auto* spec : commands_at(Place::command_line)) add(spec->parameters);
  return options;
}

SortedWords sort_words(std::vector<std::string> words) {
  constexpr int positional_code = 1;
  constexpr int first_option_code = 256;
  static const auto known = options_and_whether_they_take_a_value();
  std::vector<option> options;
  options.reserve(known.size() + 1);
  for (const auto& [name, takes_value] : known) {
    options.push_back({name.c_str(), takes_value ? required_argument : no_argument, nullptr,
                       first_option_code + static_cast<int>(options.size())});
  }
  options.emplace_back();

  words.insert(words.begin(), "serenebot");
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](auto& word) { return word.data(); });
  const auto next = [&] {
    return getopt_long(static_cast<int>(words.size()), pointers.data(), "-:h", options.data(),
                       nullptr);
  };

  SortedWords sorted;
  optind = 0;
  for (int code = next(); code != -1; code = next()) {
    const auto& word = words[optind - 1];
    if (code == positional_code) {
      sorted.positionals.push_back(word);
    } else if (code >= first_option_code) {
      sorted.options.emplace_back(options[code - first_option_code].name, optarg ? optarg : "");
    } else if (code == 'h') {
      sorted.options.emplace_back("help", "");
    } else if (code == ':') {
      refuse("{} needs a value", word);
    } else if (optopt >= first_option_code) {
      refuse("--{} takes no value", options[optopt - first_option_code].name);
    } else if (optopt != 0) {
      refuse("there is no option -{}; options have long names, such as --help", char(optopt));
    } else {
      sorted.options.emplace_back(word.substr(2, word.find('=') - 2), "");
    }
  }
  sorted.positionals.insert(sorted.positionals.end(), words.begin() + optind, words.end());
  return sorted;
}

// What people try who have not read the help. The nearest spelling would mislead them.
std::string_view advice_for(std::string_view word) {
  static const std::map<std::string_view, std::string_view> advice{
      {"add", R"(did you mean "subscribe"?)"},
      {"remove", R"(did you mean "unsubscribe"?)"},
      {"delete", R"(did you mean "unsubscribe"?)"},
      {"list", R"(did you mean "feeds"?)"},
      {"ls", R"(did you mean "feeds"?)"},
      {"status", R"(did you mean "stats" or "nodes"?)"},
      {"start", R"("serenebot node" starts a node, and "resume" ends a pause)"},
      {"stop", R"("pause --all" stops all requests, and Ctrl-C or SIGTERM a node)"},
      {"version", R"(run "serenebot --version")"}};
  return advice.contains(word) ? advice.at(word) : "";
}

// Takes the command's one or two words from the front.
const CommandSpec& take_command(std::deque<std::string>& words, Place place) {
  std::vector<std::string_view> names;
  std::vector<std::string_view> family;
  for (const auto* spec : commands_at(place)) {
    names.push_back(spec->name);
    if (spec->name.starts_with(words[0] + " ")) family.push_back(spec->name);
  }
  const bool two_words = !family.empty() && words.size() > 1;
  const auto name = two_words ? words[0] + " " + words[1] : words[0];
  words.erase(words.begin(), words.begin() + (two_words ? 2 : 1));

  const auto* spec = find_command(name);
  if (std::ranges::count(names, name) > 0) return *spec;
  if (spec != nullptr) refuse("{0} does not work in the shell; run \"serenebot {0}\"", name);
  if (!advice_for(name).empty()) refuse("there is no command \"{}\"; {}", name, advice_for(name));
  if (family.empty() && nearest(name, names).empty()) {
    refuse("there is no command \"{}\"; \"{}help\" lists them", name,
           place == Place::shell ? "" : "serenebot --");
  }
  refuse("there is no command \"{}\"; {}", name, suggestion(name, family.empty() ? names : family));
}

void add_value(Invocation& call, const Parameter& parameter, const std::string& value) {
  auto& values = call.given[std::string{parameter.option_name()}];
  const bool single = parameter.form == Form::option || parameter.form == Form::required_option;
  if (single && !values.empty()) refuse("--{} is given twice", parameter.option_name());
  values.push_back(parameter.form == Form::flag ? ""
                                                : value_or_throw(checked_value(parameter, value)));
}

void add_option(Invocation& call, const std::string& name, const std::string& value, Place place) {
  auto parameters = call.spec ? call.spec->parameters : std::vector<Parameter>{};
  std::ranges::copy(common_options(place), std::back_inserter(parameters));
  std::vector<std::string> spellings;
  for (const auto& parameter : parameters) {
    if (parameter.is_positional()) continue;
    if (parameter.option_name() == name) return add_value(call, parameter, value);
    spellings.push_back(fmt::format("--{}", parameter.option_name()));
  }
  refuse("{} has no option --{}; {}", call.spec ? call.spec->name : "serenebot", name,
         suggestion("--" + name, {spellings.begin(), spellings.end()}));
}

void add_positionals(Invocation& call, std::deque<std::string> words) {
  for (const auto& parameter : call.spec->parameters) {
    while (parameter.is_positional() && !words.empty()) {
      add_value(call, parameter, words.front());
      words.pop_front();
      if (parameter.takes_one_word()) break;
    }
    if (parameter.is_required() && !call.has(parameter.option_name())) {
      refuse("{} is missing; usage: {}", synopsis(parameter), synopsis(*call.spec));
    }
  }
  if (!words.empty()) {
    refuse("\"{}\" is one word too many; usage: {}", words.front(), synopsis(*call.spec));
  }
}

}  // namespace

std::vector<std::string> Invocation::values(std::string_view name) const {
  const auto found = given.find(name);
  return found == given.end() ? std::vector<std::string>{} : found->second;
}

std::string Invocation::value_or(std::string_view name, std::string_view fallback) const {
  const auto found = given.find(name);
  return found == given.end() ? std::string{fallback} : found->second.front();
}

Arguments Invocation::arguments() const {
  Arguments arguments;
  for (const auto& parameter : spec->parameters) {
    if (!has(parameter.option_name())) continue;
    auto text = value(parameter.option_name());
    // A node works in another folder.
    if (parameter.placeholder == "DIR") text = std::filesystem::absolute(text).lexically_normal();
    if (parameter.is_secret_object && text != null_argument) {
      constexpr std::size_t most_bytes = 65'536;
      text = to_utf8(value_or_throw(read_file(text, most_bytes)), {});
    }
    arguments.emplace(parameter.name, std::move(text));
  }
  return arguments;
}

Invocation parse_words(const std::vector<std::string>& words, Place place) {
  auto [positionals, options] = sort_words(words);
  if (!positionals.empty() && positionals.front() == "help") {
    positionals.pop_front();
    options.emplace_back("help", "");
  }
  const bool wants_help =
      std::ranges::count(options, std::pair<std::string, std::string>{"help", ""}) > 0;
  Invocation call;
  if (wants_help && positionals == std::deque<std::string>{"inspect"}) {
    // It is no command, but has a help that lists its family.
    static const CommandSpec family{
        {.help = "Show what the bot reads in a saved file, without a request",
         .example = "opml feeds.opml",
         .parameters = {{"kind", Form::positional, "KIND", "one of those below"}}},
        "inspect"};
    call.spec = &family;
  } else if (!positionals.empty()) {
    call.spec = &take_command(positionals, place);
  }
  for (const auto& [name, value] : options) add_option(call, name, value, place);
  if (wants_help || call.has("version")) return call;
  if (call.spec == nullptr) refuse("a command is missing; --help lists them");
  add_positionals(call, std::move(positionals));
  return call;
}

}  // namespace serene
