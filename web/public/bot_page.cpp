#include "web/public/bot_page.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>

#include "model/purposes.hpp"
#include "net/signing/web_bot_auth.hpp"
#include "util/url.hpp"

namespace serene {
namespace {

using Slots = fmt::dynamic_format_arg_store<fmt::format_context>;

constexpr std::string_view style = R"(
:root { color-scheme: light dark; --ink: #1f2a30; --paper: #fdfcf9; --tint: #eef3f3; --link: #17627b }
@media (prefers-color-scheme: dark) {
  :root { --ink: #dde5e8; --paper: #151b1e; --tint: #222d32; --link: #7cc7e0 }
}
body { max-width: 46rem; margin: 0 auto; padding: 1.5rem 1.25rem 4rem; overflow-wrap: break-word;
       font: 1.0625rem/1.65 system-ui, sans-serif; color: var(--ink); background: var(--paper) }
nav { display: flex; justify-content: end; gap: 1.25rem; font-size: .9rem }
a { color: var(--link) }
a[aria-current] { color: inherit; font-weight: 600; text-decoration: none }
h1 { font-size: 2rem; line-height: 1.25; margin: 2rem 0 1rem }
h2 { font-size: 1.3rem; margin: 2.5rem 0 .5rem }
.lead { font-size: 1.2rem }
dt { font-weight: 600; margin-top: 1rem }
dd { margin: 0 }
ul { padding-left: 1.25rem }
li { margin: .4rem 0 }
pre, code { font: .88em/1.6 ui-monospace, monospace; background: var(--tint); border-radius: .3rem }
code { padding: .1em .3em }
pre { padding: .8rem 1rem; white-space: pre-wrap }
table { width: 100%; border-collapse: collapse; font-size: .92rem }
th, td { text-align: left; padding: .4rem .6rem; border-bottom: 2px solid var(--tint) }
@media (max-width: 36rem) {
  thead { display: none }
  table, tbody, tr, td { display: block }
  tr { padding: .6rem 0; border-bottom: 2px solid var(--tint) }
  td { padding: 0; border: 0 }
  td:first-child { font-weight: 600 }
  td + td::before { content: var(--heading) ": "; opacity: .75 }
}
)";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : text) {
    const bool special = std::string_view{"&<>\"'"}.find(letter) != std::string_view::npos;
    html += special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string{letter};
  }
  return html;
}

std::string link(std::string_view target, std::string_view text) {
  return fmt::format(R"(<a href="{}">{}</a>)", escaped(target), escaped(text));
}

// Exact, in the largest unit that divides it.
std::string in_words(Duration duration, const Language& language) {
  constexpr std::array<Duration, 4> units{one_day, 1h, 1min, 1s};
  std::size_t index = 0;
  while (index + 1 < units.size() && duration % units[index] != 0s) ++index;
  const double count = std::chrono::duration<double>{duration} / units[index];
  const auto& words = language.time_units[index];
  return fmt::format(fmt::runtime(duration == units[index] ? words.one : words.many), count);
}

void add_durations(Slots& slots, const FetchSettings& fetch, const Language& language) {
  const auto shortest = std::min(fetch.shortest_interval, fetch.min_interval);
  for (const auto& [slot, duration] : {std::pair{"min_interval", fetch.min_interval},
                                       {"max_interval", fetch.max_interval},
                                       {"shortest_interval", shortest},
                                       {"icon_lifetime", promised::icon_lifetime},
                                       {"robots_lifetime", promised::robots_lifetime},
                                       {"first_backoff", promised::first_backoff},
                                       {"longest_backoff", promised::longest_backoff},
                                       {"page_verdict", promised::page_verdict_lifetime},
                                       {"page_rest", promised::page_rest},
                                       {"throttled_rest", promised::throttled_page_rest},
                                       {"delay_cap", promised::longest_poll_crawl_delay}}) {
    slots.push_back(fmt::arg(slot, in_words(duration, language)));
  }
  std::array<std::string, promised::page_retries.size()> retries;
  std::ranges::transform(promised::page_retries, retries.begin(),
                         [&](Duration pause) { return in_words(pause, language); });
  slots.push_back(
      fmt::arg("retries", fmt::format("{}", fmt::join(retries, language.list_separator))));
  slots.push_back(fmt::arg("retry_count", retries.size()));
}

std::string purpose_rows(const Language& language, bool with_hub) {
  std::string rows;
  for (std::size_t index = 0; index < language.purposes.size(); ++index) {
    const auto purpose = static_cast<Purpose>(index);
    if (purpose == Purpose::hub && !with_hub) continue;
    const auto policy = policy_of(purpose);
    rows += fmt::format("<tr><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>\n",
                        language.purposes[index],
                        language.disallow.at(static_cast<std::size_t>(policy.disallow)),
                        language.crawl_delay.at(static_cast<std::size_t>(policy.crawl_delay)),
                        language.address[policy.static_address ? 1 : 0]);
  }
  return rows;
}

std::string purpose_table_in(const Language& language, const std::string& rows) {
  return fmt::format("<table><thead><tr><th>{}</th></tr></thead>\n<tbody>{}</tbody></table>",
                     fmt::join(language.columns, "</th><th>"), rows);
}

// On a phone each row is a paragraph, and its cells repeat their columns' headings.
std::string heading_style(const Language& language) {
  std::string rules;
  for (std::size_t index = 1; index < language.columns.size(); ++index) {
    rules += fmt::format("td:nth-child({}) {{ --heading: \"{}\" }}\n", index + 1,
                         language.columns[index]);
  }
  return rules;
}

std::string language_links(const Language& current) {
  std::string links;
  for (const auto* language : languages) {
    links +=
        fmt::format(R"(<a href="?lang={0}" lang="{0}" hreflang="{0}"{1}>{2}</a>)", language->code,
                    language == &current ? R"( aria-current="page")" : "", language->own_name);
  }
  return links;
}

}  // namespace

std::string bot_page(const Settings& settings, const Language& language) {
  const auto& bot = settings.bot;
  Slots slots;
  const auto fill = [&](const char* slot, const std::string& html) {
    slots.push_back(fmt::arg(slot, html));
  };
  add_durations(slots, settings.fetch, language);
  fill("name", escaped(bot.name));
  fill("user_agent", escaped(bot.user_agent()));
  fill("page_size", fmt::format("{} MB", static_cast<double>(promised::page_bytes) / 1e6));
  // Each node has a share of at least one.
  const auto whole = [&settings](std::size_t limit) {
    return std::to_string(std::max(limit, settings.nodes.size()));
  };
  fill("address_connections", whole(settings.fetch.address_connections));
  fill("address_rate", whole(settings.fetch.address_rate));
  fill("delay_example", std::to_string(promised::longest_poll_crawl_delay / 1s));
  const auto between_paths = fmt::format("</code>{}<code>", language.list_separator);
  fill("icon_paths",
       fmt::format("<code>{}</code>", fmt::join(promised::icon_paths, between_paths)));
  fill("directory", link(key_directory_path, key_directory_path));
  fill("ip_list", link(ip_list_path, ip_list_path));
  fill("addresses", escaped(fmt::format("{}", fmt::join(egress_addresses(settings), "\n"))));
  fill("contact",
       link(Url::parse(bot.contact) ? bot.contact : "mailto:" + bot.contact, bot.contact));
  const bool websub = !settings.websub_callback.empty();
  fill("purposes", purpose_table_in(language, fmt::vformat(purpose_rows(language, websub), slots)));
  fill("websub", websub ? fmt::vformat(language.websub, slots) : "");

  return fmt::format(R"(<!doctype html>
<html lang="{}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>{}{}</style>
<nav>{}</nav>
<main>{}{}</main>
</html>
)",
                     language.code, escaped(bot.name), style, heading_style(language),
                     language_links(language), fmt::vformat(language.body, slots),
                     bot.contact.empty() ? "" : fmt::vformat(language.contact, slots));
}

std::vector<std::string> egress_addresses(const Settings& settings) {
  std::vector<std::string> addresses;
  for (const auto& node : settings.nodes) {
    for (const auto& address : {node.egress, node.ipv6_egress}) {
      if (!address.empty() && std::ranges::count(addresses, address) == 0)
        addresses.push_back(address);
    }
  }
  return addresses;
}

}  // namespace serene
